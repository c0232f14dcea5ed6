import type { Conversation } from './conversation.ts';

/** No tokenizer joins two words, and some servers only estimate, at four characters a token. */
function leastTokensOf(text: string): number {
  const words = text.match(/\p{L}+|\p{N}+/gu)?.length ?? 0;
  return Math.min(words, text.length / 4);
}

/** The fewest tokens that any server can count for what is new in this request. Some skip tools. */
export function leastAdded({ open, system }: Conversation, isFirst: boolean): number {
  const texts = [...(isFirst ? [system] : []), ...open.parts.map(({ text }) => text)];
  return Math.floor(texts.reduce((sum, text) => sum + leastTokensOf(text), 0));
}
