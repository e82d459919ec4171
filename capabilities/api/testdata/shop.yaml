openapi: 3.0.3
info: {title: Shop, version: 1}
servers:
  - url: https://never.invalid/{version}
    variables: {version: {default: v1}}
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      tags: [orders]
      parameters:
        - {name: status, in: query, schema: {type: array, items: {type: string, enum: [open, paid]}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: q, in: query, schema: {type: string, pattern: '(?!x)\d+', maxLength: 100000}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: X-Api-Key, in: header, required: true, schema: {type: string}}
        - {name: shop, in: cookie, schema: {type: string}}
    post:
      operationId: createOrder
      tags: [orders]
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json: {schema: {$ref: '#/components/schemas/Order'}}
  /orders/{id}:
    parameters: [{$ref: '#/components/parameters/id'}]
    get:
      operationId: getOrder
      tags: [orders]
      parameters: [{name: id, in: query, schema: {type: integer}}]
    head: {}
    delete: {operationId: orders/cancel, tags: [changes]}
  /订单/{id}/receipt:
    put:
      operationId: attach
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {note: {type: string}, file: {type: string, format: binary}}}
  /elsewhere:
    get:
      operationId: elsewhere
      parameters: [{$ref: 'common.yaml#/page'}]
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Order:
      allOf:
        - type: object
          required: [id, total]
          properties:
            id: {type: string, readOnly: true}
            total: {type: integer, minimum: 1}
        - properties:
            note: {type: string, nullable: true}
            parts: {type: array, items: {$ref: '#/components/schemas/Order'}}
