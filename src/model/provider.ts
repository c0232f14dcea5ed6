import type { Model } from './model.ts';

export interface ModelSettings {
  /** How long a call may go without content. Healthy streams pause for up to three minutes. */
  idleTimeoutMs: number;
}

/** One wire format. Every launch imports this much of it, so its SDK stays behind `load`. */
export interface Provider {
  /** The variable that a user is told to set when there are no credentials. */
  keyVariable: string;
  serves(modelId: string): boolean;
  hasCredentials(): boolean;
  load(): Promise<(settings: ModelSettings) => Model>;
}
