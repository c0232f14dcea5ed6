import type { Bill, Fault } from '../../../machines/shared/model.ts';

/** A model call that an agent program wants to make. Its connection waits until it is sent or refused. */
export interface HeldRequest {
  /** As a user writes it, such as `openai:gpt-5`. */
  model: string;
  /** The most tokens that its prompt can have. */
  mostPrompt: number;
  /** The output limit that it asks for, if any. */
  maxTokens: number | null;

  /** Sends it on with this output limit, and streams the answer back. It never rejects. */
  send(maxTokens: number, signal: AbortSignal): Promise<{ bill: Bill; fault?: Fault }>;
  /** Answers with an error that the program does not retry. */
  refuse(message: string): void;
}
