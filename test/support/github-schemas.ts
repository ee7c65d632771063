import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv, type ValidateFunction } from 'ajv';
import { buildClientSchema, type GraphQLSchema } from 'graphql';

const OCTOKIT = join(import.meta.dirname, '../../node_modules/@octokit');
const read = (file: string, reviver?) => JSON.parse(readFileSync(join(OCTOKIT, file), 'utf8'), reviver);

let graph: GraphQLSchema;

/** GitHub's published GraphQL schema. */
export function graphSchema(): GraphQLSchema {
  if (!graph) {
    const file = read('graphql-schema/schema.json');
    graph = buildClientSchema(file.data ?? file, { assumeValid: true });
  }
  return graph;
}

/** GitHub's published description of its REST API. */
export class OpenApi {
  private readonly spec = read('openapi/generated/api.github.com.json');
  private readonly ajv = new Ajv({
    strict: false,
    validateFormats: false,
    validateSchema: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  private readonly validators = new Map<object, ValidateFunction>();

  /** Throws unless the operation takes that query and that body. */
  checkRequest(method: string, path: string, query: URLSearchParams, body: unknown): void {
    const { parameters = [], requestBody } = this.operation(method, path);
    for (const [name, text] of query) {
      const { schema } =
        parameters.map((one) => this.resolved(one)).find((one) => one.name === name && one.in === 'query') ?? {};
      if (!schema) throw new Error(`${path} has no parameter ${name}`);
      this.check(schema, ['integer', 'boolean'].includes(schema.type) ? JSON.parse(text) : text, name);
    }
    const schema = requestBody?.content['application/json'].schema;
    if (body === undefined && !requestBody?.required) return;
    const unknown = Object.keys(body).find((key) => !schema.properties[key]);
    if (unknown) throw new Error(`${method} ${path} has no field ${unknown}`);
    this.check(schema, body, `the body of ${method} ${path}`);
  }

  /** The value with all the fields that GitHub always sends. It throws if GitHub could not send that. */
  reply(method: string, path: string, status: number, value: unknown): unknown {
    const response = this.operation(method, path).responses[status];
    if (!response) throw new Error(`${method} ${path} never answers ${status}`);
    const schema = this.resolved(response).content?.['application/json']?.schema;
    const whole = schema && this.filled(schema, value);
    if (schema) this.check(schema, whole, `the reply to ${method} ${path}`);
    return whole;
  }

  private operation(method: string, path: string) {
    const operation = this.spec.paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`GitHub has no ${method} ${path}`);
    return operation;
  }

  private resolved(node) {
    return node.$ref
      ? node.$ref
          .split('/')
          .slice(1)
          .reduce((inner, key) => inner[key], this.spec)
      : node;
  }

  private filled(given, value) {
    const schema = this.resolved(given);
    const choices = schema.anyOf ?? schema.oneOf;
    if (value === null || (value === undefined && schema.nullable)) return null;
    if (choices && !schema.properties) {
      const fits = (one) => Object.keys(value ?? {}).every((key) => this.resolved(one).properties?.[key]);
      return this.filled(choices.find(fits) ?? choices[0], value);
    }
    if (schema.type === 'array') return (value ?? []).map((item) => this.filled(schema.items, item));
    if (!schema.properties)
      return value ?? schema.enum?.[0] ?? { string: 'x', boolean: false, integer: 1, number: 1 }[schema.type] ?? {};
    const unknown = Object.keys(value ?? {}).find((key) => !schema.properties[key]);
    if (unknown) throw new Error(`GitHub's ${schema.title} has no field ${unknown}`);
    const keys = new Set([
      ...(schema.required ?? []),
      ...Object.keys(value ?? {}).filter((key) => value[key] !== undefined),
    ]);
    return Object.fromEntries([...keys].map((key) => [key, this.filled(schema.properties[key] ?? {}, value?.[key])]));
  }

  private check(schema: object, value: unknown, what: string): void {
    const validate = this.validators.get(schema) ?? this.ajv.compile(this.asJsonSchema(schema));
    this.validators.set(schema, validate);
    if (!validate(value)) throw new Error(`${what}: ${this.ajv.errorsText(validate.errors)}`);
  }

  /** OpenAPI 3.0 says `nullable` where JSON Schema wants a choice. Each named schema is compiled once. */
  private asJsonSchema(node) {
    if (typeof node !== 'object' || node === null) return node;
    if (Array.isArray(node)) return node.map((item) => this.asJsonSchema(item));
    if (typeof node.$ref === 'string') {
      const id = node.$ref.split('/').at(-1);
      if (!this.ajv.schemas[id]) this.ajv.addSchema(this.asJsonSchema(this.resolved(node)), id);
      return { $ref: id };
    }
    const { nullable, example: _, ...rest } = node;
    const inner = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, this.asJsonSchema(value)]));
    return nullable === true ? { anyOf: [{ type: 'null' }, inner] } : inner;
  }
}
