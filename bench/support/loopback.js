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
