import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock, PlanEntry, SessionUpdate } from '@agentclientprotocol/sdk';
import { toMarkdown } from 'mdast-util-to-markdown';
import { headline, type Status, type TaskStatus } from '../../index.ts';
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

export function updateOf(passage: Passage, id: string): SessionUpdate {
  switch (passage.kind) {
    case 'user':
    case 'command':
      return chunk('user_message', passage.text);
    case 'reply':
      return chunk(
        'agent_message',
        `${passage.from === 'lead' ? '' : `${passage.from}: `}${passage.text}\n\n`,
      );
    case 'event':
      return {
        sessionUpdate: 'tool_call',
        toolCallId: id,
        title: printable(headline(`${passage.from} ${passage.text}`)),
        status: passage.colour === 'red' ? 'failed' : 'completed',
        content: [{ type: 'content', content: { type: 'text', text: verbatim(passage.text) } }],
      };
    default:
      return chunk('agent_message', `${verbatim(passage.text)}\n`);
  }
}

/** The protocol has three states, so the text names the others. */
function entryOf({ subject, state, owner }: TaskStatus): PlanEntry {
  const isHeld = state === 'in_progress' || state === 'integrating';
  const remark = isHeld ? owner : !['pending', 'completed'].includes(state) && state;

  return {
    content: printable(headline(subject)) + (remark ? ` (${remark})` : ''),
    priority: 'medium',
    status: state === 'completed' ? state : isHeld ? 'in_progress' : 'pending',
  };
}

export function planOf({ tasks }: Status): PlanEntry[] {
  return tasks.filter(({ state }) => state !== 'cancelled').map(entryOf);
}

/** A linked file becomes the mention that attaches it. */
export function textOfPrompt(blocks: ContentBlock[]): string {
  const pieces = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type !== 'resource_link') throw new Error('Only text and links to files are taken.');

    const isAFile = block.uri.startsWith('file:');
    return ` ${isAFile ? `@"${relative('.', fileURLToPath(block.uri))}"` : block.uri} `;
  });
  return pieces.join('').trim();
}
