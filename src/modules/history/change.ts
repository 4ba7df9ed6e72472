// The one way from one session, or one leaf, to another, with the hooks in their documented order.

import type { MaybePromise } from "../../core/agent/types.ts";
import type { Pith } from "../../core/app/app.ts";
import type { SessionChange } from "../../core/app/events.ts";
import type { Session } from "../../core/session/session.ts";

/**
 * Ends any run, then goes on in the session that `apply` gives: another one, or the same one with its leaf moved.
 * The old session closes only once the new one is open, so a failure changes nothing. Giving none cancels.
 */
export async function changeSession(
  pith: Pith,
  change: SessionChange,
  apply: (signal: AbortSignal) => MaybePromise<Session | undefined>,
): Promise<{ cancelled: boolean }> {
  const { reason, entryId: targetId = null } = change;
  if (await isVetoed(pith, change)) return { cancelled: true };
  await pith.stop();
  if (reason !== "tree") await pith.fire("session_shutdown", { reason });
  const { file: previousSessionFile, leafId: oldLeafId } = pith.session;
  const changing = pith.work(async (signal) => {
    const session = await apply(signal);
    if (!session) return false;
    pith.useSession(session);
    await pith.emit({ type: "session_changed", ...change });
    return true;
  });
  const isChanged = await changing.catch(async (error) => {
    if (reason !== "tree") await pith.fire("session_start", { reason: "resume" });
    throw error;
  });
  if (!isChanged) return { cancelled: true };
  pith.tools.ledger.forget();
  await pith.modelChoice.restore();
  if (reason === "tree") await pith.fire("session_tree", { targetId, oldLeafId, newLeafId: pith.session.leafId });
  else await pith.fire("session_start", { reason, previousSessionFile });
  return { cancelled: false };
}

async function isVetoed(
  pith: Pith,
  { reason, entryId: targetId = null, path }: SessionChange,
): Promise<boolean | undefined> {
  const oldLeafId = pith.session.leafId;
  if (reason === "tree")
    return (await pith.fire("session_before_tree", { preparation: { targetId, oldLeafId } })).cancel;
  if (reason === "fork")
    return (await pith.fire("session_before_fork", { entryId: targetId ?? oldLeafId ?? "" })).cancel;
  return (await pith.fire("session_before_switch", { reason, targetSessionFile: path })).cancel;
}
