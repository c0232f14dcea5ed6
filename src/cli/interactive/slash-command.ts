import type { Session } from './session.ts';

export interface Context {
  session: Session;
  width: number;
  /** Asks first, with no answer chosen. */
  confirm(title: string, body: string, yes: string, action: () => Promise<void>): void;
  /** Gives the screen and the keyboard to `work`, since git may ask for a passphrase there. */
  aside(work: () => Promise<unknown>): Promise<unknown>;
  exit(): void;
}

export interface SlashCommand {
  /** What follows the name. A part in brackets may be left out. */
  takes?: string;
  does: string;
  run(argument: string, context: Context): Promise<void> | void;
}
