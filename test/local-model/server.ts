import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const WINDOW = 8192;

async function onLoopback(server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await onLoopback(server);
  await once(server.close(), 'close');
  return port;
}

/** llama.cpp on one thread, behind a relay that notes how it answered each request. */
export async function startLlama() {
  const { PARTITUR_TEST_GGUF: gguf, PARTITUR_TEST_LLAMA: program = 'llama-server' } = process.env;
  if (!gguf) throw new Error('Set PARTITUR_TEST_GGUF to a model. See docs/reference/providers.md.');

  const port = await freePort();
  const flags = `--host 127.0.0.1 --port ${port} --threads 1 --parallel 1 --ctx-size ${WINDOW} --temp 0 --offline --no-webui --jinja`;
  const template = join(import.meta.dirname, 'tools.jinja');
  const llama = spawn(
    program,
    [...flags.split(' '), '--model', gguf, '--chat-template-file', template],
    { env: { PATH: process.env.PATH }, stdio: ['ignore', 'ignore', 'pipe'] },
  );
  let log = '';
  llama.stderr.on('data', (text) => (log = (log + text).slice(-2000)));
  await once(llama, 'spawn');

  const upstream = `http://127.0.0.1:${port}`;
  const isReady = () =>
    fetch(`${upstream}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!(await isReady())) {
    if (llama.exitCode !== null) throw new Error(`llama-server ended:\n${log}`);
    await sleep(200);
  }

  const exchanges = [];
  const relay = createServer((request, response) => {
    const exchange = { path: request.url, status: 0, answer: '' };
    exchanges.push(exchange);

    const { method, headers } = request;
    const sent = forward(upstream + request.url, { method, headers, agent: false }, (answer) => {
      exchange.status = answer.statusCode;
      answer.on('data', (text) => (exchange.answer += text));
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    response.on('close', () => sent.destroy());
    request.pipe(sent).on('error', () => response.destroy());
  });

  return {
    url: `http://127.0.0.1:${await onLoopback(relay)}`,
    exchanges,
    close() {
      relay.close().closeAllConnections();
      llama.kill('SIGKILL');
    },
  };
}
