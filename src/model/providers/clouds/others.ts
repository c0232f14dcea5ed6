import { mayNeedProxy } from '../../../http/proxied-fetch.ts';
import type { Model } from '../../model.ts';
import type { ModelSettings } from '../../provider.ts';
import { createPiModel } from '../pi/model.ts';
import { withVersion } from '../variables.ts';
import { AWS_VARIABLES, awsSettings, GOOGLE_VARIABLES, googleSettings } from './settings.ts';

/** The clouds' models other than Claude. pi-ai takes their settings as variables. */

function defined(variables: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

export function bedrockOthers(env: NodeJS.ProcessEnv, settings: ModelSettings): Model {
  const { region, url, token, profile, accessKeyId, secretAccessKey, sessionToken } =
    awsSettings(env);

  // AWS's SDK would repeat a call unseen by the limiter, and pi-ai passes it no option for that.
  process.env.AWS_MAX_ATTEMPTS ??= '1';

  const variables = defined({
    AWS_REGION: region,
    AWS_PROFILE: accessKeyId ? undefined : profile,
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
    // Gateways seldom speak HTTP/2, and Bedrock speaks both.
    AWS_BEDROCK_FORCE_HTTP1: '1',
    no_proxy: mayNeedProxy(new URL(url)) ? undefined : '*',
  });

  return createPiModel(
    {
      provider: 'bedrock',
      api: 'bedrock-converse-stream',
      baseUrl: url,
      variables: AWS_VARIABLES,
      secrets: [token, secretAccessKey, sessionToken],
      options: { apiKey: token, env: variables },
    },
    settings,
  );
}

export function vertexOthers(env: NodeJS.ProcessEnv, settings: ModelSettings): Model {
  const { project, location, url, keyFilename, apiKey } = googleSettings(env);
  const place = apiKey ? '' : `/projects/${project}/locations/${location}`;

  const variables = defined({
    GOOGLE_CLOUD_PROJECT: project,
    GOOGLE_CLOUD_LOCATION: location,
    GOOGLE_APPLICATION_CREDENTIALS: keyFilename,
  });

  return createPiModel(
    {
      provider: 'vertex',
      api: 'google-vertex',
      baseUrl: url ? withVersion(url, 'v1') + place : '',
      variables: GOOGLE_VARIABLES,
      secrets: [apiKey],
      options: { apiKey, env: variables },
    },
    settings,
  );
}
