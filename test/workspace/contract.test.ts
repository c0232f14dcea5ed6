import { localOwner, workspaceContract } from './contract.ts';

workspaceContract('the local workspace', () => localOwner);
