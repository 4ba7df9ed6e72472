// The places that the sandbox treats specially. Paths without a leading slash lie in the user's home.

export const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"];

/** Writable, by ecosystem. None holds programs that are on PATH. */
export const PACKAGE_CACHES = Object.values({
  general: [".cache", "Library/Caches", ".ccache"],
  javascript: [".npm", ".bun/install/cache", ".yarn/berry"],
  pnpm: [".local/share/pnpm/store", ".local/state/pnpm", ".pnpm-store", "Library/pnpm/store"],
  rust: [".cargo/registry", ".cargo/git", ".cargo/.package-cache", ".cargo/.package-cache-mutate"],
  java: [".m2/repository", ".m2/wrapper", ".ivy2"],
  gradle: [".gradle/caches", ".gradle/daemon", ".gradle/native", ".gradle/wrapper", ".gradle/.tmp"],
  others: ["go/pkg", ".nuget/packages", ".pub-cache/hosted", ".hex/packages"],
}).flat();

const GO_CACHES = ["GOCACHE", "GOMODCACHE"];
/** Variables that move a cache. */
export const CACHE_VARIABLES = ["XDG_CACHE_HOME", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", ...GO_CACHES];

/** A confined program cannot create its cache, so pith does, if the program is installed. */
export const FIRST_USE_CACHES: Record<string, string[]> = {
  sh: [".cache"],
  npm: [".npm"],
  bun: [".bun/install/cache"],
  pnpm: [".local/share/pnpm/store"],
  cargo: [".cargo/registry", ".cargo/git"],
  go: ["go/pkg"],
  mvn: [".m2/repository"],
};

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
