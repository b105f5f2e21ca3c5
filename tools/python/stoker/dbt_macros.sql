{#- Stoker's materialized_view for dbt-duckdb. Written by `python -m stoker.dbt`; run that again after an upgrade. -#}

{% materialization materialized_view, adapter='duckdb' %}
  {%- set view = this.incorporate(type='table') -%}
  {%- set refresh = config.get('refresh') or 'MANUAL' -%}
  {%- set pool = config.get('pool') -%}
  {%- set definition -%}
    CREATE OR REPLACE MATERIALIZED VIEW {{ view }} REFRESH {{ refresh }}
    {% if pool %} WITH EXECUTION POOL {{ adapter.quote(pool | replace('"', '""')) }} {% endif %}
    AS {{ sql }}
  {% endset -%}

  {{ run_hooks(pre_hooks, inside_transaction=False) }}
  {{ stoker_commit_hooks(pre_hooks) }}

  {%- set was_view = stoker_is_view(view) -%}
  {%- set existing = load_cached_relation(this) -%}
  {% if was_view and should_full_refresh() %}
    {#- Only a drop gives up an APPEND view's rows, or lets another stop appending. -#}
    {% if stoker_appends(model) or stoker_has_appended(view) %}
      {% do stoker_drop_view(view) %}
      {% set was_view = false %}
    {% endif %}
  {% elif existing is not none and not was_view %}
    {#- Checked first, so that a mistake in the query or the config costs no table. -#}
    {% do run_query('EXPLAIN ' ~ definition) %}
    {% do adapter.drop_relation(existing) %}
  {% endif %}

  {% call statement('main', auto_begin=False) %} {{ definition }} {% endcall %}

  {#- An unchanged definition builds nothing, and the model's children must not read old rows. -#}
  {% if was_view %}
    {% do run_query('REFRESH MATERIALIZED VIEW ' ~ view ~ (' FORCE' if should_full_refresh() else '')) %}
  {% endif %}

  {% call statement('begin') %} SELECT 1 {% endcall %}
  {% do persist_docs(view, model) %}
  {{ run_hooks(post_hooks, inside_transaction=True) }}
  {{ adapter.commit() }}
  {{ run_hooks(post_hooks, inside_transaction=False) }}
  {{ return({'relations': [view]}) }}
{% endmaterialization %}

{#- dbt's own materializations would take a view for a table, and try to rename it or write to it. -#}

{% materialization table, adapter='duckdb', supported_languages=['sql', 'python'] %}
  {% do stoker_make_room() %}
  {{ return(dbt.materialization_table_duckdb()) }}
{% endmaterialization %}

{% materialization incremental, adapter='duckdb', supported_languages=['sql', 'python'] %}
  {% if stoker_is_view(this) and not should_full_refresh() %}
    {#- Its SQL was compiled for adding rows to a table. -#}
    {% do exceptions.raise_compiler_error(this ~ ' is a materialized view. Run with --full-refresh to make it incremental') %}
  {% endif %}
  {% do stoker_make_room() %}
  {{ return(dbt.materialization_incremental_duckdb()) }}
{% endmaterialization %}

{% materialization view, adapter='duckdb' %}
  {% do stoker_make_room() %}
  {{ return(dbt.materialization_view_duckdb()) }}
{% endmaterialization %}

{% macro stoker_make_room() %}
  {% if load_cached_relation(this) is not none and stoker_is_view(this) %}
    {% if stoker_has_appended(this) and not should_full_refresh() %}
      {% do exceptions.raise_compiler_error(this ~ ' is an APPEND view. Run with --full-refresh to give up its rows') %}
    {% endif %}
    {% if model.language == 'sql' %}
      {% do run_query('DESCRIBE ' ~ sql) %}
    {% endif %}
    {% do stoker_drop_view(this) %}
  {% endif %}
{% endmacro %}

{#- A definition cannot be made inside a transaction, so the hooks get one of their own. -#}
{% macro stoker_commit_hooks(hooks) %}
  {% call statement('begin') %} SELECT 1 {% endcall %}
  {{ run_hooks(hooks, inside_transaction=True) }}
  {{ adapter.commit() }}
{% endmacro %}

{% macro stoker_is_view(relation) %}
  {%- set query -%}
    FROM system.view_refreshes WHERE
    {%- for column, name in [('database', relation.database), ('schema', relation.schema), ('view', relation.identifier)] %}
      {{ 'AND' if not loop.first }} lower("{{ column }}") = lower('{{ escape_single_quotes(name) }}')
    {%- endfor %}
  {%- endset -%}
  {{ return(run_query('SELECT 1 ' ~ query) | length > 0) }}
{% endmacro %}

{% macro stoker_appends(node) %}
  {{ return('APPEND' in (node.config.get('refresh') or '').upper().split()) }}
{% endmacro %}

{% macro stoker_has_appended(relation) %}
  {%- set definition = run_query('SHOW CREATE MATERIALIZED VIEW ' ~ relation)[0][0] -%}
  {{ return('APPEND' in modules.re.split('\\sAS\\s', definition)[0].split()) }}
{% endmacro %}

{#- With it go the models that are views of it, which their own runs make again. Any other view of it, and one that
    appends, stops the drop: dbt could not bring those back. -#}
{% macro stoker_drop_view(relation) %}
  {%- set doomed = [model.unique_id] -%}
  {%- set relations = [relation] -%}
  {#- The list grows as the loop runs. -#}
  {% for parent in doomed %}
    {% for node in graph.nodes.values() if parent in node.depends_on.get('nodes', []) and node.unique_id not in doomed %}
      {%- set child = api.Relation.create(node.database, node.schema, node.alias, type='table') -%}
      {% if stoker_is_view(child) and not stoker_has_appended(child) %}
        {% do doomed.append(node.unique_id) %}
        {% do relations.append(child) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do run_query('DROP MATERIALIZED VIEW ' ~ relations | join(', ')) %}
  {% for dropped in relations %}
    {% do adapter.cache_dropped(dropped) %}
  {% endfor %}
{% endmacro %}
