/** One piece of a stored reply. Charts carry blocks and never look inside. */
export interface Block {
  type: string;
  /**
   * Who wrote it. With a provider, the block is a neutral part, and holds that provider's own
   * state. With none, it is a block of the Messages API, exactly as that sent it.
   */
  provider?: string;
}

export interface Image {
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp';
  /** In base64. */
  data: string;
}

/** One addition to an agent's history. Texts are final: a later version must not reword them. */
export type Entry =
  | { kind: 'text'; text: string }
  | { kind: 'mail'; id: string; text: string }
  | { kind: 'result'; call: string; text: string; isError: boolean; images?: Image[] }
  | { kind: 'reply'; content: Block[] }
  /** Ends the conversation so far, and opens a new one with this text. */
  | {
      kind: 'restart';
      text: string;
      /** The results and texts that have had no reply follow it. */
      keepsUnanswered?: true;
    };
