import type { Model } from './model.ts';

export interface ModelSettings {
  /** How long a call may go without content. Healthy streams pause for up to three minutes. */
  idleTimeoutMs: number;
}

/** Every launch imports this much of a provider, so its SDK stays behind `load`. */
export interface Provider {
  /** What a user is told to set when there are no credentials. */
  keyVariable: string;
  /** Whether the environment sets it up. Reads no file's secret, and uses no network. */
  hasCredentials(): boolean;
  /** A local server needs none, and a cloud's may come from the machine that it runs on. */
  mayNeedNone?: boolean;
  load(): Promise<(settings: ModelSettings) => Model>;
}
