// Lets `edit` forgive a model's slips in quotes and blanks, and show the nearest lines when nothing matches.

import { editTool, type Pith } from "../../core.ts";
import { findMatch } from "./match.ts";

export default function looseEdits(pith: Pith): void {
  pith.registerTool(editTool(pith.tools.context, pith.tools.ledger, findMatch), "early");
}
