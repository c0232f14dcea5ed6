import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import { type ConfigInput, commandSchema, type StoredRun } from '../index.ts';
import { inPlainWords } from './faults.ts';
import type { Ownership, RaisedCaps } from './wire.ts';

const LARGEST_COMMAND_BYTES = 4 * 1024 * 1024;
const MINUTES_IN_24_DAYS = 34_560;

/** How the server's own process takes a run over. Each call resolves once the run is going. */
export interface Takeover {
  /** Goes on with a paused or dead run, under these caps. */
  resume(config: ConfigInput): Promise<unknown>;
  /** Reopens a finished run, with a request for the Lead. */
  continue?(text: string): Promise<unknown>;
  /** Whether this process owns the run now. */
  isOwner?(): boolean;
}

const capsSchema = z
  .strictObject({
    budget: z.number().positive(),
    teamBudget: z.number().positive(),
    maxTokens: z.int().positive(),
    maxTurns: z.int().positive(),
    minutes: z.number().min(0.001).max(MINUTES_IN_24_DAYS),
  })
  .partial() satisfies z.ZodType<RaisedCaps>;

/** What the page can ask of a run, and do to it. */
export function runRoutes(run: StoredRun, takeover: Takeover | undefined): Hono {
  const routes = new Hono();

  routes.get('/owner', async (c) => {
    const live = (await run.owner()) !== undefined;
    return c.json<Ownership>({ live, isServer: takeover?.isOwner?.() ?? false });
  });

  routes.get('/diff/:range', async (c) => {
    const [, from, to] = /^([\da-f]{40,64})\.\.([\da-f]{40,64})$/.exec(c.req.param('range')) ?? [];
    if (!from || !to) return c.text('Name two commits in full, as FROM..TO.', 400);

    return c.json(await run.fileChanges(from, to));
  });

  const limit = bodyLimit({
    maxSize: LARGEST_COMMAND_BYTES,
    onError: (c) => c.text('That is over 4 MB. Put it in a file, and name the file.', 413),
  });

  function post<Body>(path: string, schema: z.ZodType<Body>, act: (body: Body) => unknown) {
    routes.post(path, limit, async (c: Context) => {
      const body = schema.safeParse(await c.req.json().catch(() => undefined));
      if (!body.success) return c.text(inPlainWords(body.error), 400);

      await act(body.data);
      return c.body(null, 204);
    });
  }

  post('/act', commandSchema, (command) => run.act(command));

  if (takeover) {
    post('/resume', capsSchema, ({ minutes, ...caps }) =>
      takeover.resume({ ...caps, ...(minutes && { timeout: `${minutes}m` }) }),
    );
  }
  if (takeover?.continue) {
    const [message] = commandSchema.options;
    post('/continue', message.pick({ text: true }), ({ text }) => takeover.continue?.(text));
  }

  return routes;
}
