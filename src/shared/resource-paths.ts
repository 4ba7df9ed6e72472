// How a module or an extension adds skills and prompt templates that lie outside the usual folders.

declare module "../core/app/hooks.ts" {
  interface Hooks {
    /** Add absolute paths to either list. Each is a Markdown file, or a folder of them. */
    find_resources: { skills: string[]; prompts: string[] };
  }
}

export {};
