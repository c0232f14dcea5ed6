import * as acp from '@agentclientprotocol/sdk';
import manifest from '../../package.json' with { type: 'json' };
import { unlessAborted } from '../model/unless-aborted.ts';
import { atMost } from '../workspace/shell/shell-process.ts';
import type { AgentProcess } from '../workspace/workspace.ts';
import type { AgentLaunch } from './programs/known-agent.ts';
import { wireTo } from './wire.ts';

/** How long a program has to open its session, and to save it once it is cancelled. */
const START_MS = 120_000;
const CANCEL_MS = 2_000;

export interface PromptRequest extends Pick<AgentLaunch, 'meta' | 'mode' | 'forgetsOnCancel'> {
  session: string | null;
  team: { name: string; url: string; secret: string };
  /** `isNew` says that the session knows nothing yet. */
  textFor(isNew: boolean): string;
  onPrompt(session: string): void;
  onUpdate(update: acp.SessionUpdate): void;
  isPermitted(call: acp.ToolCallUpdate): Promise<boolean>;
}

async function openSession(agent: acp.ClientContext, cwd: string, request: PromptRequest) {
  const { session, team, meta, mode } = request;
  const { protocolVersion, agentCapabilities: can } = await agent.request('initialize', {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo: { name: 'partitur', version: manifest.version },
    clientCapabilities: {},
  });
  if (protocolVersion !== acp.PROTOCOL_VERSION) {
    throw new Error(`It speaks version ${protocolVersion} of the Agent Client Protocol, not 1.`);
  }
  if (!can?.mcpCapabilities?.http) {
    throw new Error(
      "It does not offer MCP over HTTP (mcpCapabilities.http), by which it would get the team's tools.",
    );
  }

  const headers = [{ name: 'Authorization', value: `Bearer ${team.secret}` }];
  const server = { type: 'http' as const, name: team.name, url: team.url, headers };
  const params: acp.NewSessionRequest = { cwd, mcpServers: [server], ...(meta && { _meta: meta }) };

  const isLoaded =
    session !== null &&
    can?.loadSession === true &&
    (await agent.request('session/load', { ...params, sessionId: session }).then(
      () => true,
      // A crash may have come before the program saved it.
      () => false,
    ));
  const sessionId = isLoaded ? session : (await agent.request('session/new', params)).sessionId;

  if (mode) await agent.request('session/set_mode', { sessionId, modeId: mode });
  return { sessionId, isNew: !isLoaded };
}

/** Gives a started program one prompt. It rejects if the program fails or `signal` aborts. */
export async function prompt(
  process: AgentProcess,
  request: PromptRequest,
  signal: AbortSignal,
): Promise<acp.StopReason> {
  // Until the prompt is sent, updates replay the session's past.
  let isPrompted = false;

  const connection = acp
    .client({ name: 'partitur' })
    .onNotification('session/update', ({ params: { update } }) => {
      if (isPrompted) request.onUpdate(update);
    })
    .onRequest('session/request_permission', async ({ params: { toolCall, options } }) => {
      const kind = (await request.isPermitted(toolCall)) ? 'allow_once' : 'reject_once';
      const optionId = options.find((option) => option.kind === kind)?.optionId;
      return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
    })
    .connect(wireTo(process));
  const { agent } = connection;

  try {
    const opening = unlessAborted(openSession(agent, process.root, request), signal);
    if (!(await atMost(START_MS, Promise.allSettled([opening])))) {
      throw new Error(`It opened no session within ${START_MS / 1000} s.`);
    }

    const { sessionId, isNew } = await opening;
    const text = request.textFor(isNew);
    isPrompted = true;
    request.onPrompt(sessionId);
    const params: acp.PromptRequest = { sessionId, prompt: [{ type: 'text', text }] };
    const reply = agent.request('session/prompt', params);

    const { stopReason } = await unlessAborted(reply, signal).catch(async (error) => {
      if (signal.aborted && !request.forgetsOnCancel) {
        const cancelled = agent.notify('session/cancel', { sessionId });
        await atMost(CANCEL_MS, Promise.allSettled([cancelled, reply]));
      }
      throw error;
    });
    return stopReason;
  } catch (error) {
    // Many programs say only "Internal error", and give the cause as data.
    if (!(error instanceof acp.RequestError && error.data)) throw error;
    throw new Error(`${error.message} ${JSON.stringify(error.data)}`);
  } finally {
    connection.close();
  }
}
