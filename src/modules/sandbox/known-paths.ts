// The places that the sandbox treats specially. Paths without a leading slash lie in the user's home.

export const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp", "/dev/shm"];

/** Writable. None holds programs that are on PATH. */
export const PACKAGE_CACHES = [
  ".cache",
  ".npm",
  ".bun/install/cache",
  ".local/share/pnpm/store",
  ".local/state/pnpm",
  ".pnpm-store",
  ".yarn/berry",
  ".cargo/registry",
  ".cargo/git",
  ".cargo/.package-cache",
  ".cargo/.package-cache-mutate",
  "go/pkg",
  ".m2/repository",
  ".m2/wrapper",
  ".gradle/caches",
  ".gradle/daemon",
  ".gradle/native",
  ".gradle/wrapper",
  ".gradle/.tmp",
  ".ivy2",
  ".nuget/packages",
  ".pub-cache/hosted",
  ".hex/packages",
  ".ccache",
  "Library/Caches",
  "Library/pnpm/store",
];

/** Variables that move a cache. */
export const CACHE_VARIABLES = [
  "XDG_CACHE_HOME",
  "npm_config_cache",
  "PIP_CACHE_DIR",
  "UV_CACHE_DIR",
  "GOCACHE",
  "GOMODCACHE",
];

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

/** Neither readable nor writable. */
export const CREDENTIALS = [
  ".ssh",
  ".gnupg",
  ".aws",
  ".azure",
  ".oci",
  ".kube",
  ".config/gcloud",
  ".config/doctl",
  ".config/gh/hosts.yml",
  ".config/rclone",
  ".config/sops",
  ".config/git/credentials",
  ".docker/config.json",
  ".terraform.d/credentials.tfrc.json",
  ".cargo/credentials.toml",
  ".git-credentials",
  ".netrc",
  ".pypirc",
  ".pgpass",
  ".s3cfg",
  ".vault-token",
  ".password-store",
  ".local/share/keyrings",
  "Library/Keychains",
  ".pith",
  ".pi/agent/auth.json",
  ".codex/auth.json",
  ".claude/.credentials.json",
  ".gemini/oauth_creds.json",
  ".local/share/opencode/auth.json",
];

/** Variables that name a credentials file or folder. */
export const CREDENTIAL_VARIABLES = ["GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "GNUPGHOME"];

/** What ssh needs, besides an agent, to reach a host. */
export const PUBLIC_IN_SSH = /\/(config|known_hosts[^/]*|allowed_signers)$|\.pub$/;

/** The parts of PITH_HOME that the model is meant to use. */
export const PUBLIC_IN_PITH_HOME = ["skills", "prompts", "extensions", "AGENTS.md"];

/** Sockets of name services and local databases. Others, such as Docker's or tmux's, would run commands unconfined. */
export const NETWORK_SOCKETS = [
  "/run/nscd",
  "/run/systemd/resolve",
  "/run/avahi-daemon",
  "/run/postgresql",
  "/run/mysqld",
];

/** The entries of /dev that commands may use. Disks and input devices are not among them. */
export const HARMLESS_DEVICE = /^\/dev\/(null|zero|full|u?random|tty|ptmx|pts|dri|kfd|dxg|nvidia.*)$/;
