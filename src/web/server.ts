import { createHmac } from 'node:crypto';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { stream } from 'hono/streaming';
import { timingSafeEqual } from 'hono/utils/buffer';
import { BlockedError, messageOf, UsageError } from '../index.ts';
import { LOOPBACK, listenAtKnownAddress, newSecret } from './address.ts';
import type { ChartOptions } from './charts.ts';
import { buildDocument, readAsset } from './document.ts';
import { runRoutes, type Takeover } from './run-routes.ts';
import { liveStream } from './stream.ts';
import type { Subject } from './subject.ts';
import type { Access } from './wire.ts';

/** Any port will do, so that the page also works through an SSH tunnel. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

/** How long open pages get to read the run's last records. */
const CLOSING_MS = 1_000;

export interface PageServer {
  /** The secret is in the fragment, which a browser sends nowhere. */
  url: string;
  close(): Promise<void>;
}

export interface ServeOptions extends ChartOptions {
  /** By default, one that this run's page has had before, or else any free one. */
  port?: number;
  /** Offers to feed Stately's inspector, which is hosted at stately.ai. */
  inspect?: boolean;
  /** Lets the page set a stopped run going again, in this process. */
  takeover?: Takeover;
}

/**
 * Serves the page on loopback. Whoever has its URL can read and steer the run.
 *
 * @example
 * const page = await servePage({ run: await openRun() });
 * console.log(page.url);
 */
export async function servePage(subject: Subject, options: ServeOptions = {}): Promise<PageServer> {
  const { protocol, inspect = false, takeover } = options;
  const run = 'run' in subject ? subject.run : undefined;
  const offers = {
    canAct: Boolean(run),
    canInspect: inspect,
    canResume: Boolean(takeover),
    canContinue: Boolean(takeover?.continue),
  };
  const closing = new AbortController();
  const { html, policy } = await buildDocument({ inspect });
  const inspector = inspect && (await readAsset('inspector.js'));

  const server = createServer();
  const directory = run?.location.directory;
  const { port, key } = await listenAtKnownAddress(server, directory, options.port);
  // A reload shows the URL to whatever has the port by then, so its secret ends with this server.
  const secret = newSecret();

  const app = new Hono();
  app.use(withHeaders(policy), fromThisPageOnly);
  app.use('/api/*', withOneOf([secret, key]));
  app.onError((error, c) => {
    const isRefusal = error instanceof UsageError || error instanceof BlockedError;
    return c.text(messageOf(error), isRefusal ? 409 : 500);
  });

  app.get('/', (c) => c.html(html));
  // Anything may hold the port while no server does, so a page that comes back asks this first.
  app.get('/proof/:challenge', (c) =>
    c.text(createHmac('sha256', key).update(c.req.param('challenge')).digest('base64')),
  );
  app.get('/api/access', (c) => c.json<Access>({ secret, key }));
  app.get('/api/commits', (c) =>
    stream(c, async (page) => {
      const left = new AbortController();
      page.onAbort(() => left.abort());

      const follow = AbortSignal.any([left.signal, closing.signal]);
      const after = Number(c.req.query('after')) || 0;
      for await (const bytes of liveStream(subject, { protocol, offers, after }, follow)) {
        if (page.aborted) return;
        await page.write(bytes);
      }
    }),
  );

  if (run) app.route('/api', runRoutes(run, takeover));
  if (inspector) {
    app.get('/inspector.js', (c) => c.body(inspector, 200, { 'Content-Type': 'text/javascript' }));
  }

  // The run may share this process, and its model client needs the real Request and Response.
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));

  return {
    url: `http://${LOOPBACK}:${port}/#${secret}`,

    async close() {
      closing.abort();
      const deadline = setTimeout(() => server.closeAllConnections(), CLOSING_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(deadline);
    },
  };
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

function withOneOf(secrets: string[]): MiddlewareHandler {
  return async (c, next) => {
    const given = c.req.header('Authorization') ?? '';
    for (const secret of secrets)
      if (await timingSafeEqual(given, `Bearer ${secret}`)) return next();

    return c.text(
      'Open the whole URL that Partitur printed last, with the secret after the #.',
      401,
    );
  };
}
