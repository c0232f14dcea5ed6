import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import manifest from '../../../package.json' with { type: 'json' };
import { messageOf, newRunId } from '../../index.ts';
import type { Launch } from '../interactive/session.ts';
import { EditorSession } from './editor-session.ts';
import { textOfPrompt } from './updates.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
const INTERNAL_ERROR = -32603;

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
    throw new acp.RequestError(INTERNAL_ERROR, messageOf(error));
  }
}

/** Serves one editor until it goes, and then saves every run. A session's id is its run's. */
export async function serve(launch: Launch): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  function open(id: string, { cwd, mcpServers }: acp.NewSessionRequest, client: acp.AgentContext) {
    // As in the terminal, everything is relative to the working directory.
    if (sessions.size === 0) process.chdir(cwd);
    if (realpathSync(cwd) !== process.cwd()) {
      throw new Error(`This \`partitur acp\` serves ${process.cwd()}. Start another for ${cwd}.`);
    }

    const servers = mcpServers.map(({ name }) => name);
    const session = sessions.get(id) ?? new EditorSession({ ...launch, id }, client, servers);
    sessions.set(id, session);
    return session;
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
    .onRequest('session/load', ({ params, client }) =>
      plainly(() => open(params.sessionId, params, client).load()),
    )
    .onRequest('session/prompt', ({ params }) =>
      plainly(() => known(params.sessionId).prompt(textOfPrompt(params.prompt))),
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
