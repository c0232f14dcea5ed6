import type { ProfileName } from '../../machines/vocabulary/calls.ts';
import type { View } from '../../machines/vocabulary/view.ts';
import type { Job } from '../jobs/job.ts';
import type { Cause } from '../kernel/commit.ts';
import type { Profile } from '../model/model.ts';
import type { McpServer } from '../project/mcp/servers.ts';
import type { Beginning } from './beginning.ts';

/** What the host fixes when a run starts. A resume reads it back, and never the repository again. */
export interface Frozen {
  /** The API rejects a conversation whose system prompt or tools have changed. */
  profiles: Record<ProfileName, Profile>;
  mcpServers: Record<string, McpServer>;
  copyIncludes: boolean;
  beginning: Beginning;
  job?: Job;
}

const KEY = 'frozen';

export function freeze(frozen: Frozen): Cause {
  return { type: 'keep', key: KEY, value: frozen };
}

export function frozenOf(view: View): Frozen {
  return view.note(KEY) as Frozen;
}
