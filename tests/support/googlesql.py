"""Google's reference analyser and executor for BigQuery's language, by way of the package zetasql.

It checks the language, and knows nothing of BigQuery's planner or limits. It takes only a SELECT,
so the tables are kept here.
"""

import re
from datetime import date, datetime, timedelta
from unittest import mock

from support.warehouses import Warehouse, need


class GoogleSQL(Warehouse):
    dialect = "bigquery"

    def __init__(self):
        need("zetasql")
        import wasmtime
        from zetasql.core.local_service import ZetaSqlLocalService, local_service_pb2, options_pb2

        # Compiling the executor takes 40 seconds, unless wasmtime may keep it.
        config = wasmtime.Config()
        config.cache = True
        with mock.patch("zetasql.core.wasm_client.Config", return_value=config):
            self.call = ZetaSqlLocalService().wasm_client.call_grpc_func
        self.messages, self.tables = local_service_pb2, {}
        wanted = self.messages.LanguageOptionsRequest(maximum_features=True)
        self.language = self.call("ZetaSqlLocalService_GetLanguageOptions", wanted, options_pb2.LanguageOptionsProto)
        self.language.product_mode = "PRODUCT_EXTERNAL"

    def listed(self, columns, cells):
        values = ", ".join(f"({', '.join(row)})" for row in cells)
        return f"unnest(array<struct<{', '.join(f'{name} string' for name in columns)}>>[{values}])"

    def create(self, table, sql):
        self.tables[table] = self._evaluate(sql)

    def rows(self, sql):
        answer = self._evaluate(sql)
        names = [column.name for column in answer.prepared.columns]
        return [dict(zip(names, map(_value, row.cell), strict=True)) for row in answer.content.table_data.row]

    def tuples(self, sql):
        return [tuple(map(_value, row.cell)) for row in self._evaluate(sql).content.table_data.row]

    def _evaluate(self, sql):
        request = self.messages.EvaluateQueryRequest(sql=sql)
        request.options.language_options.CopyFrom(self.language)
        request.options.default_timezone = "UTC"
        catalog = request.simple_catalog
        catalog.builtin_function_options.language_options.CopyFrom(self.language)
        # BigQuery adds these names for INT64 to the language.
        for name in ("integer", "bigint"):
            catalog.named_type.add(name=name).type.type_kind = "TYPE_INT64"
        for name in self.tables.keys() & set(re.findall(r"\w+", sql)):
            catalog.table.add(name=name, column=self.tables[name].prepared.columns)
            request.table_content[name].CopyFrom(self.tables[name].content)
        return self.call("ZetaSqlLocalService_EvaluateQuery", request, self.messages.EvaluateQueryResponse)


def _value(cell):
    kind = cell.WhichOneof("value")
    if kind == "date_value":
        return date(1970, 1, 1) + timedelta(days=cell.date_value)
    if kind == "bignumeric_value":
        return int.from_bytes(cell.bignumeric_value, "little", signed=True) / 10**38
    if kind == "datetime_value":
        bits = cell.datetime_value.bit_field_datetime_seconds
        fields = [bits >> 26, bits >> 22 & 15, bits >> 17 & 31, bits >> 12 & 31, bits >> 6 & 63, bits & 63]
        return datetime(*fields, cell.datetime_value.nanos // 1000)
    return kind and getattr(cell, kind)
