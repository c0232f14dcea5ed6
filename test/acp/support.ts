import { basename } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import * as acp from '@agentclientprotocol/sdk';

export function linkTo(path, fragment = '') {
  return { type: 'resource_link', name: basename(path), uri: pathToFileURL(path) + fragment };
}

/** An editor that picks the option which `choose` names, or withdraws the question. */
export async function connect(team, choose = () => 'allow_once', ...flags) {
  const served = team.cli('acp', '--sandbox', 'off', ...flags);
  const { child } = served;
  const updates = [];
  const asked = [];

  const bytes = Readable.from(child.stdout).map((text) => Buffer.from(text));
  const { agent } = acp
    .client({ name: 'editor' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      asked.push(params);
      const kind = await choose(params);
      const option = params.options.find((one) => one.kind === kind);
      return {
        outcome: option
          ? { outcome: 'selected', optionId: option.optionId }
          : { outcome: 'cancelled' },
      };
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(bytes)));
  await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });

  const place = { cwd: team.repo.root, mcpServers: [] };
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    ...served,
    agent,
    asked,
    cancel: (sessionId) => agent.notify('session/cancel', { sessionId }),
    of,
    said: (kind = 'agent_message') =>
      of(`${kind}_chunk`)
        .map(({ content }) => content.text)
        .join(''),
    begin: async (more = {}) =>
      (await agent.request('session/new', { ...place, ...more })).sessionId,
    load: (sessionId) => agent.request('session/load', { sessionId, ...place }),
    prompt: async (sessionId, text, ...more) =>
      (
        await agent.request('session/prompt', {
          sessionId,
          prompt: [{ type: 'text', text }, ...more],
        })
      ).stopReason,
  };
}
