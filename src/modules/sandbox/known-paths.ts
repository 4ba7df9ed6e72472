// The places that the sandbox treats specially. Paths without a leading slash lie in the user's home.

export const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"];

/**
 * The writable caches, by the programs that use them. None holds programs that are on PATH. `%` is the system's folder
 * of caches and `+` that of data. A name that ends in `!` is a file. A confined program cannot create its cache, so pith
 * does if the program is installed.
 */
export const CACHES: Record<string, string> = {
  npm: ".npm %/node %/node-gyp %/ms-playwright .cache/puppeteer .cache/prisma",
  bun: ".bun/install/cache",
  deno: "%/deno",
  pnpm: `+/pnpm/store .local/state/pnpm %/pnpm /tmp/pnpm-store-operation-locks-${process.getuid?.()}`,
  yarn: ".yarn/berry %/yarn",
  "pip pip3 python3": "%/pip",
  uv: ".cache/uv .local/share/uv/python",
  poetry: "%/pypoetry %/virtualenv .local/share/virtualenv",
  "pre-commit": ".cache/pre-commit",
  cargo: ".cargo/registry .cargo/git .cargo/.package-cache! .cargo/.package-cache-mutate!",
  go: "go/pkg %/go-build %/golangci-lint .config/go/telemetry",
  java: ".m2/repository .m2/wrapper .gradle/caches .gradle/daemon .gradle/native .gradle/wrapper .gradle/.tmp",
  "java gradle": ".gradle/notifications .gradle/workers .gradle/jdks",
  sbt: ".ivy2 %/coursier",
  dotnet: ".nuget/packages",
  dart: ".pub-cache/hosted",
  mix: ".hex/packages",
  composer: "%/composer",
  ccache: "%/ccache",
  zig: ".cache/zig",
  swift: "%/org.swift.swiftpm .cache/clang",
  xcodebuild: "Library/Developer/Xcode/DerivedData",
  // These are writable where they exist.
  "": ".ccache .pnpm-store %/Yarn %/Cypress %/sccache %/fontconfig .cache/huggingface/hub",
};

/** Variables that move a cache. */
export const CACHE_VARIABLES = ["npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE", "GOMODCACHE"];
/** Variables that move a folder with caches in it. */
export const MOVED_FOLDERS = Object.entries({
  ".cache": "XDG_CACHE_HOME",
  ".config": "XDG_CONFIG_HOME",
  ".local/share": "XDG_DATA_HOME",
  ".local/state": "XDG_STATE_HOME",
  ".cargo": "CARGO_HOME",
  ".gradle": "GRADLE_USER_HOME",
  go: "GOPATH",
});

/** Programs try to write these, and do as well without. The model hears of such a denial only after a failure. */
export const NEEDLESS_WRITE =
  /\/(__pycache__|fontconfig|\.pki|\.yarn\/bin|dconf|\.global-cache|mesa_shader_cache[^/]*|index\.lock)(\/|$)/;

/** Neither readable nor writable, by what they unlock. */
export const CREDENTIALS = Object.values({
  keys: [".ssh", ".gnupg", ".config/sops"],
  passwords: [".netrc", ".pgpass", ".vault-token", ".password-store", ".local/share/keyrings", "Library/Keychains"],
  clouds: [".aws", ".azure", ".oci", ".kube", ".config/gcloud", ".config/doctl"],
  storage: [".config/rclone", ".s3cfg"],
  git: [".git-credentials", ".config/git/credentials", ".config/gh/hosts.yml"],
  registries: [".docker/config.json", ".terraform.d/credentials.tfrc.json", ".cargo/credentials.toml", ".pypirc"],
  openAgents: [".pith", ".pi/agent/auth.json", ".local/share/opencode/auth.json"],
  vendorAgents: [".codex/auth.json", ".claude/.credentials.json", ".gemini/oauth_creds.json"],
}).flat();

/** Variables that name a credentials file or folder. */
export const CREDENTIAL_VARIABLES = ["GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME"];

/** What ssh needs, besides an agent, to reach a host. */
export const PUBLIC_IN_SSH = /\/(config|known_hosts[^/]*|allowed_signers)$|\.pub$/;

/** The parts of PITH_HOME that the model is meant to use. */
export const PUBLIC_IN_PITH_HOME = ["skills", "prompts", "extensions", "AGENTS.md"];

const NAME_SERVICES = ["/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon"];
/** Sockets of name services and local databases. Others, such as Docker's or tmux's, would run commands unconfined. */
export const NETWORK_SOCKETS = [...NAME_SERVICES, "/run/postgresql", "/run/mysqld"];

/** The entries of /dev that commands may use. Disks and input devices are not among them. */
export const HARMLESS_DEVICE = /^\/dev\/(null|zero|full|u?random|tty|ptmx|pts|dri|kfd|dxg|nvidia.*)$/;
