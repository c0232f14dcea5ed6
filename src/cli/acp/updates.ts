import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import { toMarkdown } from 'mdast-util-to-markdown';
import { headline, isDone, type Status, type TaskStatus, withoutAttachments } from '../../index.ts';
import { printable } from '../interactive/lines.ts';
import type { Passage } from '../interactive/transcript.ts';

/** What a run shows, in the protocol's terms, and what the editor sends, in the terminal's. */

export function chunk(kind: 'user_message' | 'agent_message' | 'agent_thought', text: string) {
  const content = { type: 'text', text } as const;
  return { sessionUpdate: `${kind}_chunk`, content } as const satisfies SessionUpdate;
}

/** An editor renders Markdown, and a command or a diff must be seen as it is. */
export function verbatim(text: string): string {
  return toMarkdown({ type: 'code', value: printable(text) });
}

export function updateOf(passage: Passage): SessionUpdate {
  switch (passage.kind) {
    case 'user':
    case 'command':
      return chunk('user_message', withoutAttachments(passage.text).text);
    case 'reply':
      return chunk(
        'agent_message',
        `${passage.from === 'lead' ? '' : `${passage.from}: `}${passage.text}\n\n`,
      );
    case 'event':
      return {
        sessionUpdate: 'tool_call',
        toolCallId: randomUUID(),
        title: printable(headline(`${passage.from} ${passage.text}`)),
        status: passage.colour === 'red' ? 'failed' : 'completed',
        content: [{ type: 'content', content: { type: 'text', text: verbatim(passage.text) } }],
      };
    default:
      return chunk('agent_message', `${verbatim(passage.text)}\n`);
  }
}

/** The protocol has three states, so the text names the others. */
function entryOf(task: TaskStatus): PlanEntry {
  const { subject, state, owner } = task;
  const isHeld = state === 'in_progress' || state === 'integrating';
  const remark = isHeld ? owner : !['pending', 'completed'].includes(state) && state;

  return {
    content: printable(headline(subject)) + (remark ? ` (${remark})` : ''),
    priority: 'medium',
    status: isDone(task) ? 'completed' : isHeld ? 'in_progress' : 'pending',
  };
}

export function planOf({ tasks }: Status): PlanEntry[] {
  return tasks.filter(({ state }) => state !== 'cancelled').map(entryOf);
}

/** A mention counts from the repository's root. The editor may know that by a symbolic link. */
function mentionOf(url: URL, root: string): string {
  const path = fileURLToPath(url);
  const real = existsSync(path) ? join(realpathSync(dirname(path)), basename(path)) : path;
  const selection = url.hash && ` (${url.hash.slice(1)})`;

  return `@"${relative(root, real) || '.'}"${selection}`;
}

/** A linked file becomes the mention that attaches it. */
export function textOfPrompt(blocks: ContentBlock[], root: string): string {
  const pieces = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type !== 'resource_link') {
      throw new Error(`Not sent. A prompt takes text and links to files, and no ${block.type}.`);
    }
    return ` ${block.uri.startsWith('file:') ? mentionOf(new URL(block.uri), root) : block.uri} `;
  });
  return pieces.join('').trim();
}
