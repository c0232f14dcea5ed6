import pg from 'pg';
import { messageOf, UsageError } from '../../../machines/shared/errors.ts';
import { DatabaseAwayError, type OpenDatabase } from '../journal/database.ts';

const READERS = 4;

/** SQL states of a server that is restarting or full, or that has dropped the session. */
const PASSING_STATE = /^(08|57P0[1235]|53300)/;
const PASSING_FAULT = /^E(CONN|PIPE|TIMEDOUT|HOST|NET|AI_AGAIN)|terminated|timeout|not queryable/i;

/** Whatever the URL leaves out comes from the `PG*` variables and `~/.pgpass`. */
export const openDatabase: OpenDatabase = (connectionString) => {
  const config = {
    connectionString,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    keepAlive: true,
  };
  // A connection that breaks while idle is reported by the next query.
  const ignore = () => {};
  const readers = new pg.Pool({ ...config, max: READERS, allowExitOnIdle: true });
  readers.on('error', ignore);

  return {
    query: (text, values) => explained(async () => (await readers.query(text, values)).rows),

    session: () =>
      explained(async () => {
        const client = new pg.Client(config).on('error', ignore);
        await client.connect();

        return {
          query: (text, values) => explained(async () => (await client.query(text, values)).rows),
          close: () => client.end(),
        };
      }),
  };
};

/** The client's messages name the server and the user, and never the password. */
async function explained<Result>(action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    const code = error instanceof Error && 'code' in error ? String(error.code) : '';
    const cause = messageOf(error) || code;
    const mayPass =
      error instanceof pg.DatabaseError
        ? PASSING_STATE.test(code)
        : PASSING_FAULT.test(code || cause);

    throw mayPass
      ? new DatabaseAwayError(
          `PostgreSQL cannot be reached (${cause}). Start it, or correct PARTITUR_JOURNAL.`,
        )
      : new UsageError(
          `PostgreSQL cannot be used (${cause}). Check the server and PARTITUR_JOURNAL.`,
          { code: 'CLUSTER' },
        );
  }
}
