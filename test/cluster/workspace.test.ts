import { SECRET_FILE, workspaceContract } from '../workspace/contract.ts';
import { network } from './support/hosts.ts';
import { ownersWith } from './support/owners.ts';
import { useTemporal } from './support/servers.ts';

const temporal = useTemporal();

workspaceContract('a workspace that saves to a remote', (repo) => ownersWith(network(repo).shared));

workspaceContract('a pool of workers', async (repo) => {
  const { host, shared } = network(repo, temporal.env);

  await Promise.all([host({}, SECRET_FILE).work(), host({}, SECRET_FILE).work()]);
  return ownersWith(shared);
});
