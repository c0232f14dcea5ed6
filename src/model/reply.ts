import type { Block } from '../../machines/shared/transcript.ts';
import type { CallPart, ReplyPart, ReplyTurn } from './conversation.ts';
import { readBlocks } from './providers/messages-api/blocks.ts';

/** The neutral reading of a stored reply, whoever wrote it. It also runs in a browser. */
export function readReply(blocks: readonly Block[]): ReplyTurn {
  const provider = blocks[0]?.provider;
  if (provider === undefined) return readBlocks(blocks);

  const parts = blocks.map(({ provider: _, ...part }) => part as ReplyPart);
  return { role: 'assistant', provider, parts, blocks };
}

export function textOf({ parts }: ReplyTurn): string {
  return parts
    .flatMap((part) => (part.type === 'text' ? part.text : []))
    .join('\n')
    .trim();
}

export function callsOf({ parts }: ReplyTurn): CallPart[] {
  return parts.filter((part) => part.type === 'call');
}
