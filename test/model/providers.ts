import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { tempDir, writeFiles } from '../support/repo.ts';
import { WIRES } from './wires.ts';

/** A model of each provider and wire format, with the credential that its requests must carry. */
export const MODELS = {
  'claude-sonnet-5-6': 'dummy-key-anthropic',
  'openai:gpt-5.4': 'dummy-key-openai',
  'openai-chat:gpt-4.1': 'dummy-key-openai',
  'google:gemini-3.1-pro-preview': 'dummy-key-gemini',
  'openrouter:anthropic/claude-sonnet-5.6': 'dummy-key-openrouter',
  'ollama:qwen3:8b': 'dummy-key-ollama',
  'bedrock:us.amazon.nova-pro-v1:0': 'dummy-key-aws',
  'bedrock:us.anthropic.claude-sonnet-5-5': 'dummy-key-aws',
  'vertex:gemini-3.1-pro-preview': 'dummy-key-vertex',
  'vertex:claude-sonnet-5-6': 'dummy-key-vertex',
};

/** The cloud SDKs read these from the process, and would otherwise ask the machine who it is. */
export const NO_METADATA = { AWS_EC2_METADATA_DISABLED: 'true', METADATA_SERVER_DETECTION: 'none' };

export async function listen(handler): Promise<string> {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Every provider at `url`, with made-up credentials. Google's sign-in has a stand-in of its own. */
export async function variablesFor(url: string) {
  const signIn = await listen((_request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ access_token: 'dummy-key-vertex', expires_in: 3600 }));
  });
  const folder = tempDir();
  const account = {
    type: 'external_account',
    audience: 'sample',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: signIn,
    credential_source: { file: join(folder, 'subject') },
  };
  writeFiles(folder, { subject: 'someone', 'account.json': JSON.stringify(account) });

  return {
    ...NO_METADATA,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy-key-anthropic',
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: 'dummy-key-openai',
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: 'dummy-key-gemini',
    OPENROUTER_BASE_URL: `${url}/api/v1`,
    OPENROUTER_API_KEY: 'dummy-key-openrouter',
    OLLAMA_HOST: new URL(url).host,
    OLLAMA_API_KEY: 'dummy-key-ollama',
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'dummy-key-aws',
    AWS_SECRET_ACCESS_KEY: 'dummy-key-never-sent',
    GOOGLE_VERTEX_BASE_URL: url,
    GOOGLE_CLOUD_PROJECT: 'p',
    GOOGLE_APPLICATION_CREDENTIALS: join(folder, 'account.json'),
  };
}

/**
 * A server of every wire format. It plays `script`, a step a request, and then ends each turn.
 * A step is what to say, perhaps `cut` short, or a `status`, or that the server `hangs`.
 */
export async function serveEveryWire(script = []) {
  const requests = [];

  const url = await listen(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const wire = WIRES.find(({ path }) => path.test(request.url));
    if (!wire) return response.writeHead(404).end(`No route ${request.url}`);

    requests.push({ body, wire, head: JSON.stringify([request.url, request.headers]) });
    const { status, error, wait = 7, cut, hangs, ...said } = script.shift() ?? {};
    if (hangs) return;
    if (status) {
      const headers = { 'content-type': 'application/json', 'retry-after': wait };
      const message = error ?? 'Not now.';
      const sent = error || status !== 400 ? { message, error: { message } } : wire.overflow;
      return response.writeHead(status, headers).end(JSON.stringify(sent));
    }

    const [opening, end] = wire.stream(said);
    const pieces = { early: opening, late: [...opening, end[0]] }[cut] ?? [...opening, ...end];
    const bytes = Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
    response.writeHead(200, { 'content-type': wire.type });
    // Half-closed, so that what was written arrives before the stream breaks.
    if (cut) response.write(bytes, () => response.socket.end());
    else response.end(bytes);
  });

  return { url, requests, script, env: await variablesFor(url) };
}
