// The modules, one line each. To remove one, delete its folder and its line. The order here means nothing.

export { default as approvals } from "./approvals/index.ts";
export { default as attachments } from "./attachments/index.ts";
export { default as audit } from "./audit/index.ts";
export { default as completion } from "./completion/index.ts";
export { default as demo } from "./demo/index.ts";
export { default as doctor } from "./doctor/index.ts";
export { default as extensions } from "./extensions/index.ts";
export { default as guards } from "./guards/index.ts";
export { default as history } from "./history/index.ts";
export { default as limits } from "./limits/index.ts";
export { default as looseEdits } from "./loose-edits/index.ts";
export { default as mcp } from "./mcp/index.ts";
export { default as plan } from "./plan/index.ts";
export { default as providers } from "./providers/index.ts";
export { default as recovery } from "./recovery/index.ts";
export { default as refusals } from "./refusals/index.ts";
export { default as resources } from "./resources/index.ts";
export { default as rpc } from "./rpc/index.ts";
export { default as sandbox } from "./sandbox/index.ts";
export { default as secrets } from "./secrets/index.ts";
export { default as settings } from "./settings/index.ts";
export { default as shell } from "./shell/index.ts";
export { default as stubs } from "./stubs/index.ts";
export { default as trust } from "./trust/index.ts";
export { default as tui } from "./tui/index.ts";
export { default as undo } from "./undo/index.ts";
