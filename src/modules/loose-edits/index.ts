// Lets `edit` forgive a model's slips in quotes and blanks, and show the nearest lines when nothing matches.

import type { Pith } from "../../core/app/app.ts";
import { editTool } from "../../core/tools/edit.ts";
import { findMatch } from "./match.ts";

export default function looseEdits(pith: Pith): void {
  pith.registerTool(editTool(pith.tools.context, pith.tools.ledger, findMatch), "early");
}
