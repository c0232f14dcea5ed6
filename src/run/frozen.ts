import type { ProfileName } from '../../machines/shared/calls.ts';
import { UsageError } from '../../machines/shared/errors.ts';
import type { View } from '../../machines/shared/view.ts';
import type { Cause } from '../kernel/record.ts';
import type { Profile } from '../model/profile.ts';
import type { McpServer } from '../project/mcp/servers.ts';
import type { UserRule } from '../project/nested-instructions.ts';
import { type Beginning, beginningNow } from './beginning.ts';

/** What the host fixes when a run starts. A resume reads it back, and never the repository again. */
export interface Frozen {
  /** The API rejects a conversation whose system prompt or tools have changed. */
  profiles: Record<ProfileName, Profile>;
  mcpServers: Record<string, McpServer>;
  userRules?: UserRule[];
  copyIncludes: boolean;
  beginning: Beginning;
  /** What a ready-made job keeps with its run. Only the job knows the rest of it. */
  job?: { kind: string };
}

const KEY = 'frozen';

export function freeze(frozen: Frozen): Cause {
  return { type: 'keep', key: KEY, value: frozen };
}

/** Prompts are fixed at the start, and format 1 had none for a reviewer. */
export function assertCanReview(view: View): void {
  if (frozenOf(view).profiles.reviewer) return;
  throw new UsageError(
    'This run began before there was --review. When it has finished, review its branch with `partitur review`.',
    { code: 'REFUSED' },
  );
}

/** Where the run began, before any catch-up. */
export function firstBeginningOf(view: View): Beginning {
  return (view.note(KEY) as Frozen).beginning;
}

/** Its `beginning` is as of the last catch-up. */
export function frozenOf(view: View): Frozen {
  const frozen = view.note(KEY) as Frozen;
  return frozen && { ...frozen, beginning: beginningNow(view, frozen.beginning) };
}
