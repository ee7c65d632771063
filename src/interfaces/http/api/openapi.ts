import * as z from 'zod/mini';
import * as views from '../../../contract/views.ts';
import { version } from '../../../platform/system/installation.ts';
import { STREAMS } from './events.ts';
import { type JsonSchema, jsonSchemaOf, type RoutedOperation, routedOperations } from './requests.ts';

/** The names that generated clients give to the views. */
const NAMED = {
  ...{ TaskState: views.StateView, Attempt: views.AttemptView, Check: views.CheckView, Task: views.TaskView },
  ...{ Notice: views.NoticeView, Matter: views.InboxItem, Host: views.HostView, LogEntry: views.LogView },
  ...{ AuditRecord: views.AuditView, Change: views.ChangeView, Failure: views.Failure, Status: views.Status },
  ...{ TaskBrief: views.TaskBrief, TaskDetail: views.TaskDetail, Attention: views.Attention, Working: views.Working },
  ...{ Activity: views.Activity, Lane: views.Lane, Link: views.Link, Stats: views.Stats, StatsRow: views.StatsRow },
};

const FAILURES = {
  400: 'Bad input; nothing was changed',
  401: 'The token is missing, wrong or expired',
  403: 'The Host is not loopback, or the Origin is foreign',
  404: 'There is no such task',
  409: 'It cannot be done as things stand',
  413: 'The body of a POST is over 16 MiB',
  415: 'A POST is not application/json',
};

const TEXT = { type: 'string' };
const ID = {
  name: 'id',
  in: 'path',
  required: true,
  schema: TEXT,
  description: "A task's id, or one of its attempts'",
};

function header(name: string, description: string): object {
  return { name, in: 'header', schema: TEXT, description };
}

export function openApiDocument(): object {
  for (const [id, schema] of Object.entries(NAMED)) z.globalRegistry.add(schema, { id });
  const schemas: Record<string, unknown> = {};
  const content = (schema: z.ZodMiniType, type = 'application/json'): object => {
    // Inside an object, a named schema becomes a reference.
    const { properties, $defs } = jsonSchemaOf(z.object({ schema }));
    Object.assign(schemas, $defs);
    return { [type]: properties };
  };
  for (const schema of Object.values(NAMED)) content(schema);
  const failures = Object.fromEntries(
    Object.entries(FAILURES).map(([status, description]) => [status, { description, content: content(views.Failure) }]),
  );
  const paths: Record<string, object> = {};
  const describe = ({ method, path, summary, input }: Route, success: object, headers: object[]): void => {
    const isPost = method === 'post';
    const parameters = [...(path.includes('{id}') ? [ID] : []), ...(isPost ? [] : queryParameters(input)), ...headers];
    const operation = {
      operationId: operationId(method, path),
      summary,
      parameters,
      ...(isPost && Object.keys(input.properties ?? {}).length > 0 && { requestBody: jsonBody(input) }),
      responses: { 200: success, ...failures },
    };
    paths[`/api${path}`] = { ...paths[`/api${path}`], [method]: operation };
  };

  for (const route of routedOperations()) {
    const success = { description: 'Success', content: content(route.output) };
    if (route.name !== 'add') describe(route, success, []);
    else {
      schemas.NewTask = route.input;
      const repeatable = header('idempotency-key', 'Sent again with the same key, it adds nothing twice');
      describe({ ...route, input: { ...route.input, $ref: '#/$defs/NewTask' } }, success, [repeatable]);
    }
  }
  for (const { event, description, query, ...stream } of Object.values(STREAMS)) {
    const success = { description, content: content(event, 'text/event-stream') };
    const resumable = header('last-event-id', 'Go on after this event');
    describe({ ...stream, method: 'get', input: jsonSchemaOf(query) }, success, [resumable]);
  }
  const document = {
    openapi: '3.1.0',
    info: { title: 'heeler', version, description: '`heeler ui --no-open --json` prints the address and a token.' },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } }, schemas },
    paths,
  };
  return JSON.parse(JSON.stringify(document).replaceAll('#/$defs/', '#/components/schemas/'));
}

type Route = Pick<RoutedOperation, 'method' | 'path' | 'summary' | 'input'>;

function jsonBody({ $ref, ...schema }: JsonSchema): object {
  return { required: true, content: { 'application/json': { schema: $ref ? { $ref } : schema } } };
}

function queryParameters({ properties = {} }: JsonSchema): object[] {
  return Object.entries(properties).map(([name, schema]) => ({ name, in: 'query', explode: false, schema }));
}

/** What a generated client calls a route: `getTaskLogs` for GET /tasks/{id}/logs. */
function operationId(method: string, path: string): string {
  return method + path.replace('/tasks/{id}', '/task').replace(/\/(.)/g, (_, first) => first.toUpperCase());
}
