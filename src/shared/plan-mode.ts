// Plan mode, in which the model may read and run commands but change nothing in the project. Modules meet here: one
// switches the mode, one enforces it, and a client offers it.

import type {} from "../core.ts";

declare module "../core/app/hooks.ts" {
  interface Hooks {
    /** With `set`, it switches the mode, or throws the reason why it cannot. `isOn` comes back unless there is no such mode. */
    plan_mode: { set?: boolean; isOn?: boolean };
    /** The module that keeps commands from writing sets `isEnforced`. Without that, the mode does not start. */
    plan_mode_changed: { isOn: boolean; isEnforced?: boolean };
  }
}
