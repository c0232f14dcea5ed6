import { once } from 'node:events';
import { createServer } from 'node:http';

/** Serves `handle` on a free port of the loopback for as long as `use` takes. */
export async function withServer(handle, use) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  try {
    return await use(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close().closeAllConnections();
  }
}

/** Points `env` at a collector that takes any span, for as long as `use` takes. */
export function withCollector({ env }, use) {
  const collect = (request, response) => request.resume().on('end', () => response.end('{}'));

  return withServer(collect, (url) => {
    env.OTEL_EXPORTER_OTLP_ENDPOINT = url;
    return use().finally(() => delete env.OTEL_EXPORTER_OTLP_ENDPOINT);
  });
}
