import { BlockedError } from '../../../machines/shared/errors.ts';

/** The server may answer later: it is down, restarting or full, or the connection broke. */
export class DatabaseAwayError extends BlockedError {
  override readonly code = 'CLUSTER';
}

export interface Queryable {
  /** Runs one statement, or with no `values` several, in a transaction of their own. */
  query(text: string, values?: unknown[]): Promise<unknown[]>;
}

/** One connection, which holds locks for as long as it lives. */
export interface Session extends Queryable {
  close(): Promise<void>;
}

/** The little of PostgreSQL that the journal needs. It connects on demand, and needs no closing. */
export interface Database extends Queryable {
  session(): Promise<Session>;
}

export type OpenDatabase = (url: string) => Database;
