import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { PARTITUR } from './scratch.js';

/** Starts `partitur acp` as an editor does, and reads all that it sends. */
export function openEditor({ cwd, env }, flags = []) {
  const server = spawn(process.execPath, [PARTITUR, 'acp', ...flags], { cwd, env });
  const closed = once(server, 'close');

  const { agent } = acp
    .client({ name: 'bench' })
    .onNotification('session/update', () => {})
    .connect(acp.ndJsonStream(Writable.toWeb(server.stdin), Readable.toWeb(server.stdout)));
  const ready = agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });

  return {
    ask: (method, params) => ready.then(() => agent.request(method, params)),
    close: () => server.stdin.end() && closed,
  };
}
