import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FilteringProxy } from '../../src/workspace/network/proxy.ts';

test("the proxy does not hold the end of an answer back for the client's acknowledgement", async () => {
  const proxy = new FilteringProxy(() => ({ endpoints: [], allow: [], deny: [] }), undefined);
  onTestFinished(() => proxy.close());

  const listener = createServer((socket) => vi.spyOn(socket, 'setNoDelay')).listen(0, '127.0.0.1');
  proxy.serve(listener);
  await once(listener, 'listening');

  const client = connect(listener.address().port, '127.0.0.1');
  const [socket] = await once(listener, 'connection');
  client.destroy();

  expect(socket.setNoDelay).toHaveBeenCalledWith();
});
