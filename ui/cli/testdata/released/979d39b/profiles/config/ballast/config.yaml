version: 1
profiles:
  prod:
    bootstrap:
      - kafka-1.example:9093
      - kafka-2.example:9093
    settings:
      ballast.address.map: 'kafka-1.example:9093=127.0.0.1:19091'
      sasl.mechanism: 'SCRAM-SHA-512'
      sasl.password: '${env:PROD_PASSWORD}'
      sasl.username: 'ops'
      security.protocol: 'SASL_SSL'
    read-only: true
    theme: high-contrast
    cluster-id: pinned
    admin:
      - kafka-1.example:9644
  lab:
    bootstrap:
      - 127.0.0.1:9092
current: prod
