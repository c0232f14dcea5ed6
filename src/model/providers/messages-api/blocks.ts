import type { ContentBlockParam, TextBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { Block, Image } from '../../../../machines/shared/transcript.ts';
import type { CallPart, ReplyPart, ReplyTurn, Turn, UserPart } from '../../conversation.ts';

export interface Message {
  role: Turn['role'];
  content: ContentBlockParam[];
}

/** The neutral reading of a reply in the API's blocks. Those with no neutral meaning give no part. */
export function readBlocks(stored: readonly Block[]): ReplyTurn {
  const blocks = (stored as ContentBlockParam[]).filter(isSendable);
  const parts = blocks.map(replyPartOf).filter((part) => part !== undefined);
  return { role: 'assistant', parts, blocks };
}

/** The API's own replies go back untouched. Another provider's lose their thoughts and state. */
export function blocksOf(turn: Turn): ContentBlockParam[] {
  if (turn.role === 'user') return turn.parts.map(blockOf);
  if (!turn.provider) return turn.blocks as ContentBlockParam[];

  const spoken = turn.parts.filter((part) => part.type !== 'thought');
  return spoken.map(blockOf).filter(isSendable);
}

/** The reverse of `blocksOf`. */
export function turnOf({ role, content }: Message): Turn {
  return role === 'assistant' ? readBlocks(content) : { role, parts: content.flatMap(userPartOf) };
}

/** The API refuses blank text, though its models write some. */
export function isSendable(block: ContentBlockParam): boolean {
  return block.type !== 'text' || block.text.trim() !== '';
}

type ImageBlock = ReturnType<typeof imageBlockOf>;

function imageBlockOf({ mediaType: media_type, data }: Image) {
  return { type: 'image', source: { type: 'base64', media_type, data } } as const;
}

function userPartOf(block: ContentBlockParam): UserPart | [] {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'tool_result': {
      const { tool_use_id: call, content, is_error: isError = false } = block;
      if (!Array.isArray(content)) return { type: 'result', call, text: String(content), isError };

      const [{ text }, ...pictures] = content as [TextBlockParam, ...ImageBlock[]];
      const images = pictures.map(({ source }) => ({
        mediaType: source.media_type,
        data: source.data,
      }));
      return { type: 'result', call, text, isError, images };
    }
    default:
      return [];
  }
}

function replyPartOf(block: ContentBlockParam): ReplyPart | undefined {
  switch (block.type) {
    case 'text':
      return { type: 'text', text: block.text };
    case 'thinking':
      return { type: 'thought', text: block.thinking };
    case 'tool_use': {
      const { id, name, input } = block;
      return { type: 'call', id, name, input: input as CallPart['input'] };
    }
    default:
      return undefined;
  }
}

function blockOf(part: UserPart | CallPart): ContentBlockParam {
  switch (part.type) {
    case 'text':
      return { type: 'text', text: part.text };
    case 'call':
      return { type: 'tool_use', id: part.id, name: part.name, input: part.input };
    case 'result':
      return {
        type: 'tool_result',
        tool_use_id: part.call,
        content: part.images
          ? [{ type: 'text', text: part.text }, ...part.images.map(imageBlockOf)]
          : part.text,
        ...(part.isError && { is_error: true }),
      };
  }
}
