import { Console } from 'node:console';
import { once } from 'node:events';
import { realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, newRunId, openRun, UsageError } from '../../index.ts';
import type { Launch } from '../interactive/session.ts';
import { SIGNALS } from '../signals.ts';
import { EditorSession } from './editor-session.ts';

const INTERNAL_ERROR = -32603;
const NOT_FOUND = -32002;

const ABOUT: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: 'partitur', title: 'Partitur', version: manifest.version },
  agentCapabilities: { loadSession: true },
  authMethods: [],
};

/** An editor shows an error's message, and the SDK would hide ours behind "Internal error". */
async function plainly<Result>(work: () => Promise<Result> | Result): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    // A client that is told this begins a new session, as it must for one that never had a prompt.
    const isUnknown = error instanceof UsageError && error.code === 'NO_SUCH_RUN';
    throw new acp.RequestError(isUnknown ? NOT_FOUND : INTERNAL_ERROR, messageOf(error));
  }
}

/** Serves one editor until it goes, and then saves every run. A session's id is its run's. */
export async function serve(launch: Launch): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  // Standard output is the protocol's, and a user's own charts may log.
  globalThis.console = new Console(process.stderr);

  /** As in the terminal, everything is relative to the working directory. */
  function enter(cwd: string): void {
    if (!isAbsolute(cwd) || !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`${cwd} is not the absolute path of a folder. Open a git repository.`);
    }
    if (sessions.size === 0) process.chdir(cwd);
    if (realpathSync(cwd) !== process.cwd()) {
      throw new Error(`This \`partitur acp\` serves ${process.cwd()}. Start another for ${cwd}.`);
    }
  }

  function open(id: string, { cwd, mcpServers }: acp.NewSessionRequest, client: acp.AgentContext) {
    enter(cwd);
    const servers = mcpServers.map(({ name }) => name);
    const session = sessions.get(id) ?? new EditorSession({ ...launch, id }, client, servers);
    sessions.set(id, session);
    return session;
  }

  async function load(params: acp.LoadSessionRequest, client: acp.AgentContext) {
    const { sessionId: run, cwd } = params;
    enter(cwd);
    if ((await openRun({ run })).id !== run) {
      throw new UsageError(`There is no run ${run}. Give its whole id.`, { code: 'NO_SUCH_RUN' });
    }

    await open(run, params, client).load();
    return {};
  }

  function known(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session) throw new Error(`There is no session ${id} here. Load it, or begin a new one.`);
    return session;
  }

  const connection = acp
    .agent({ name: 'partitur' })
    .onRequest('initialize', () => ABOUT)
    .onRequest('session/new', ({ params, client }) =>
      plainly(() => ({ sessionId: open(newRunId(), params, client).id })),
    )
    .onRequest('session/load', ({ params, client }) => plainly(() => load(params, client)))
    .onRequest('session/prompt', ({ params }) =>
      plainly(() => known(params.sessionId).prompt(params.prompt)),
    )
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(
      acp.ndJsonStream(
        Writable.toWeb(process.stdout),
        Readable.toWeb(process.stdin) as ReadableStream,
      ),
    );

  await Promise.race([connection.closed, ...SIGNALS.map((signal) => once(process, signal))]);
  await Promise.allSettled([...sessions.values()].map((session) => session.close()));
  process.stdin.destroy();
}
