// A new session that begins with one branch of another.

import { isMove } from "./entries.ts";
import type { Session } from "./session.ts";

/** Entries keep their ids, and their labels even where those were set from another branch. */
export function copyBranch(source: Session, leafId: string | null, target: Session): void {
  const labels = source.labels();
  const branch = source.branch(leafId).filter((entry) => !isMove(entry));
  // The totals and the name that the source noted on its entries cover its other branches too.
  for (const { id, parentId, timestamp, totalsBefore, sessionName, ...body } of branch)
    target.append(body, id, timestamp);
  const copied = new Map(
    branch.filter((entry) => entry.type === "label").map(({ targetId, label }) => [targetId, label]),
  );
  for (const { id } of branch) {
    if (labels.get(id) !== copied.get(id)) target.append({ type: "label", targetId: id, label: labels.get(id) });
  }
}
