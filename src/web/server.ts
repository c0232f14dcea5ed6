import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { stream } from 'hono/streaming';
import * as z from 'zod';
import { commandSchema, messageOf, type StoredRun, UsageError } from '../index.ts';
import type { ChartOptions } from './charts.ts';
import { buildDocument, readAsset } from './document.ts';
import { liveStream } from './stream.ts';
import type { Subject } from './subject.ts';

const LOOPBACK = '127.0.0.1';

/** Any port will do, so that the page also works through an SSH tunnel. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

const LARGEST_COMMAND_BYTES = 4 * 1024 * 1024;

/** How long open pages get to read the run's last records. */
const FAREWELL_MS = 1_000;

export interface PageServer {
  /** The secret is in the fragment, which a browser sends nowhere. */
  url: string;
  close(): Promise<void>;
}

export interface ServeOptions extends ChartOptions {
  /** By default, any free one. */
  port?: number;
  /** Offers to feed Stately's inspector, which is hosted at stately.ai. */
  inspect?: boolean;
}

/**
 * Serves the page on loopback. Whoever has its URL can read and steer the run.
 *
 * @example
 * const page = await servePage({ run: await openRun() });
 * console.log(page.url);
 */
export async function servePage(subject: Subject, options: ServeOptions = {}): Promise<PageServer> {
  const { port = 0, inspect = false } = options;
  const secret = randomBytes(24).toString('base64url');
  const closing = new AbortController();
  const { html, policy } = await buildDocument({ inspect });

  const app = new Hono();
  app.use(withHeaders(policy), fromThisPageOnly);
  app.use('/api/*', withSecret(secret));
  app.onError((error, c) => c.text(messageOf(error), error instanceof UsageError ? 409 : 500));

  app.get('/', (c) => c.html(html));
  app.get('/api/commits', (c) =>
    stream(c, async (page) => {
      const left = new AbortController();
      page.onAbort(() => left.abort());

      const follow = AbortSignal.any([left.signal, closing.signal]);
      for await (const bytes of liveStream(subject, options, follow)) {
        if (page.aborted) return;
        await page.write(bytes);
      }
    }),
  );

  if ('run' in subject) app.route('/api', runRoutes(subject.run));
  if (inspect) {
    const script = await readAsset('inspector.js');
    app.get('/inspector.js', (c) => c.body(script, 200, { 'Content-Type': 'text/javascript' }));
  }

  // The run may share this process, and its model client needs the real Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, LOOPBACK), 'listening').catch((error) => {
    throw new UsageError(
      `The page cannot use port ${port}: ${messageOf(error)}. Name another, or leave --port out.`,
      { code: 'ENVIRONMENT' },
    );
  });

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/#${secret}`,

    async close() {
      closing.abort();
      const impatience = setTimeout(() => server.closeAllConnections(), FAREWELL_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(impatience);
    },
  };
}

function runRoutes(run: StoredRun): Hono {
  const routes = new Hono();

  routes.get('/owner', async (c) => c.json({ live: (await run.owner()) !== undefined }));

  routes.get('/diff/:range', async (c) => {
    const [, from, to] = /^([\da-f]{40,64})\.\.([\da-f]{40,64})$/.exec(c.req.param('range')) ?? [];
    if (!from || !to) return c.text('Name two commits in full, as FROM..TO.', 400);

    return c.text(await run.diffBetween(from, to));
  });

  const limit = bodyLimit({
    maxSize: LARGEST_COMMAND_BYTES,
    onError: (c) => c.text('That is over 4 MB. Put it in a file, and name the file.', 413),
  });

  routes.post('/act', limit, async (c) => {
    const command = commandSchema.safeParse(await c.req.json().catch(() => undefined));
    if (!command.success) return c.text(z.prettifyError(command.error), 400);

    await run.act(command.data);
    return c.body(null, 204);
  });

  return routes;
}

function withHeaders(policy: string): MiddlewareHandler {
  return (c, next) => {
    c.header('Content-Security-Policy', `${policy}; frame-ancestors 'none'`);
    c.header('Cross-Origin-Resource-Policy', 'same-origin');
    c.header('X-Content-Type-Options', 'nosniff');
    c.header('Referrer-Policy', 'no-referrer');
    c.header('Cache-Control', 'no-store');
    return next();
  };
}

/** Another site can reach loopback under a name of its own, or from a script of its own. */
const fromThisPageOnly: MiddlewareHandler = async (c, next) => {
  const { host = '', origin } = c.req.header();
  const isOurs = LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);

  return isOurs ? next() : c.text('This page answers only at its own loopback address.', 403);
};

function withSecret(secret: string): MiddlewareHandler {
  const expected = Buffer.from(`Bearer ${secret}`);

  return async (c, next) => {
    const given = Buffer.from(c.req.header('Authorization') ?? '');
    if (given.length === expected.length && timingSafeEqual(given, expected)) return next();

    return c.text('Open the whole URL that Partitur printed, with the secret after the #.', 401);
  };
}
