import * as z from 'zod';
import type { Queryable } from './database.ts';

/** Advisory locks have two keys. The first is the table, so that no other program's locks clash. */
const LOCK_CLASS = `'partitur_runs'::regclass::oid`;

/** Records are text, because `jsonb` refuses NUL and lone surrogates, which commands do print. */
const CREATE = `
  select pg_advisory_xact_lock(hashtext('partitur_runs'));

  create table if not exists partitur_runs (
    id text primary key,
    lock_key integer generated always as identity,
    epoch integer not null default 0,
    last_seq integer not null default 0
  );

  create table if not exists partitur_records (
    run text not null references partitur_runs on delete cascade,
    seq integer not null,
    record text not null,
    primary key (run, seq)
  );

  create table if not exists partitur_requests (
    id integer generated always as identity primary key,
    run text not null references partitur_runs on delete cascade,
    epoch integer not null,
    sent timestamptz not null default now(),
    request text not null,
    taken boolean not null default false,
    response text
  )`;

const APPEND = `
  with advanced as (
    update partitur_runs set last_seq = last_seq + cardinality($4::text[])
    where id = $1 and epoch = $2 and last_seq = $3
    returning id
  ), stored as (
    insert into partitur_records (run, seq, record)
    select id, $3 + position, record
    from advanced, unnest($4::text[]) with ordinality as batch (record, position)
  )
  select from advanced`;

const OWNER = `
  select application_name as name
  from partitur_runs
  join pg_locks on locktype = 'advisory' and granted
    and database = (select oid from pg_database where datname = current_database())
    and classid = ${LOCK_CLASS} and objid = lock_key::oid and objsubid = 2
  join pg_stat_activity using (pid)
  where id = $1`;

const PAGE = `
  select (select record from partitur_records where run = id and seq = wanted)
  from partitur_runs, generate_series($2 + 1, least($2 + 500, last_seq)) as wanted
  where id = $1
  order by wanted`;

const SURVEY = `
  select split_part(current_setting('server_version'), ' ', 1) as version,
    current_setting('transaction_read_only') = 'off' and coalesce(
      has_table_privilege(to_regclass('partitur_records'), 'insert'),
      has_schema_privilege(current_schema(), 'create'),
      false
    ) as "mayWrite"`;

const surveySchema = z.object({ version: z.string(), mayWrite: z.boolean() });
const headSchema = z.object({ epoch: z.int(), last_seq: z.int() });

/** Whose turn it is to write, and after which record. */
export type Head = z.infer<typeof headSchema>;

/** All the SQL of the journal, on one connection or on a pool of them. */
export class Tables {
  readonly #sql: Queryable;

  constructor(sql: Queryable) {
    this.#sql = sql;
  }

  async exist(): Promise<boolean> {
    const found = `select where to_regclass('partitur_records') is not null`;
    return (await this.#sql.query(found)).length > 0;
  }

  /** Makes the run's row, and the tables if this is the first run. */
  async register(run: string): Promise<void> {
    if (!(await this.exist())) await this.#sql.query(CREATE);

    const insert = 'insert into partitur_runs (id) values ($1) on conflict do nothing';
    await this.#sql.query(insert, [run]);
  }

  /** The server's version, and whether this user could store a run. */
  async survey(): Promise<z.infer<typeof surveySchema>> {
    return surveySchema.parse((await this.#sql.query(SURVEY))[0]);
  }

  /** Removes the run with its records and requests. */
  async delete(run: string): Promise<void> {
    await this.#sql.query('delete from partitur_runs where id = $1', [run]);
  }

  /** Those of these runs that have a record. */
  async begun(runs: string[]): Promise<string[]> {
    const select = 'select id from partitur_runs where id = any ($1) and last_seq > 0';
    return (await this.#rows(z.object({ id: z.string() }), select, [runs])).map(({ id }) => id);
  }

  /** The next records after `seq`, with null for one that has gone. None means no more for now. */
  async page(run: string, seq: number): Promise<(string | null)[]> {
    const rows = await this.#rows(z.object({ record: z.string().nullable() }), PAGE, [run, seq]);
    return rows.map(({ record }) => record);
  }

  async owner(run: string): Promise<string | undefined> {
    return (await this.#rows(z.object({ name: z.string() }), OWNER, [run]))[0]?.name;
  }

  /** Names the session, has the server end it after a silence, and has commits wait for the disk. */
  async configure(name: string, silenceMs: number): Promise<void> {
    await this.#sql.query(
      `select set_config('application_name', $1, false),
              set_config('idle_session_timeout', $2, false),
              set_config('synchronous_commit',
                         replace(current_setting('synchronous_commit'), 'off', 'on'), false)`,
      [name, String(silenceMs)],
    );
  }

  async tryLock(run: string): Promise<boolean> {
    const lock = `select pg_try_advisory_lock(${LOCK_CLASS}::integer, lock_key) as locked
                  from partitur_runs where id = $1`;
    return (await this.#rows(z.object({ locked: z.boolean() }), lock, [run]))[0]?.locked ?? false;
  }

  /** Starts a new epoch, after which no earlier owner can append. */
  async raiseEpoch(run: string): Promise<number> {
    const update = 'update partitur_runs set epoch = epoch + 1 where id = $1 returning *';
    return headSchema.parse((await this.#sql.query(update, [run]))[0]).epoch;
  }

  async head(run: string): Promise<Head | undefined> {
    return (await this.#rows(headSchema, 'select * from partitur_runs where id = $1', [run]))[0];
  }

  /** Stores all the records if the run is still at `head`, and otherwise none. */
  async append(run: string, { epoch, last_seq }: Head, records: string[]): Promise<boolean> {
    return (await this.#sql.query(APPEND, [run, epoch, last_seq, records])).length > 0;
  }

  async #rows<Row>(schema: z.ZodType<Row>, text: string, values: unknown[]): Promise<Row[]> {
    return z.array(schema).parse(await this.#sql.query(text, values));
  }
}
