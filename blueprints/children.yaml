blueprint:
  name: "edgeface: the children are home"
  description: >-
    Tells a phone as each child comes to a door after school, and when all have. At the time that
    they are due, it says whom no door has seen. A door sees who comes to it, not who is indoors.
  domain: automation
  homeassistant:
    min_version: 2025.10.0
  input:
    door:
      name: Doors
      description: Each door's Visitor entity.
      selector:
        entity:
          multiple: true
          filter: {integration: mqtt, domain: event}
    member:
      name: Children
      description: Their "last seen" entities, at any one door.
      selector:
        entity:
          multiple: true
          filter:
            - {integration: mqtt, domain: sensor, device_class: timestamp}
            - {integration: mqtt, domain: binary_sensor, device_class: occupancy}
    phone:
      name: Phone
      selector:
        device:
          filter: {integration: mobile_app}
    earliest:
      name: Not before
      default: "12:00:00"
      selector:
        time:
    due:
      name: Due by
      default: "17:00:00"
      selector:
        time:
    days:
      name: Days
      default: [mon, tue, wed, thu, fri]
      selector:
        select:
          multiple: true
          options: [mon, tue, wed, thu, fri, sat, sun]

mode: parallel
max: 50

triggers:
  - trigger: state
    entity_id: !input door
    not_from: unavailable
    not_to: [unavailable, unknown]
  - trigger: time
    id: due
    at: !input due

variables:
  door: !input door
  member: !input member
  chosen: >-
    {{ expand(member) | selectattr('attributes.person', 'defined')
       | map(attribute='attributes.person') | unique | list }}
  last_seen: >-
    {{ expand(expand(door) | map(attribute='entity_id') | map('device_id') | map('device_entities')
       | list) | selectattr('attributes.before', 'defined') | map(attribute='entity_id') | list }}
  # When any of the doors last saw this member before now. A door that saw them a moment after this
  # one does not count, so of two doors exactly one takes it for an arrival.
  seen_before: >-
    {% set person = trigger.to_state.attributes.get('person') if trigger.to_state is defined %}
    {% set theirs = expand(last_seen) | selectattr('attributes.person', 'eq', person) | list %}
    {% set own = theirs | selectattr('entity_id', 'in',
         device_entities(device_id(trigger.entity_id))) | first if theirs %}
    {% set seen = namespace(times=[0]) %}
    {% for each in theirs %}
      {% set is_now = own and each.last_updated >= own.last_updated %}
      {% set seen.times = seen.times + [as_timestamp(each.attributes.before if is_now else each.state, 0)] %}
    {% endfor %}
    {{ seen.times | max }}
  earliest: !input earliest
  # A child whose entity is gone, as after a rename, is called by that entity and never counts as home.
  missing: >-
    {% set found = namespace(names=[]) %}
    {% for entity in ([member] if member is string else member) %}
      {% set person = state_attr(entity, 'person') %}
      {% set theirs = expand(last_seen) | selectattr('attributes.person', 'eq', person) | list %}
      {% set latest = ([0] + theirs | map(attribute='state') | map('as_timestamp', 0) | list) | max %}
      {% if latest < as_timestamp(today_at(earliest)) %}
        {% set found.names = found.names + [theirs[0].attributes.name if theirs else entity] %}
      {% endif %}
    {% endfor %}
    {{ found.names | unique | list }}

conditions:
  - condition: time
    after: !input earliest
    weekday: !input days
  - alias: Somebody is overdue, or a child has come for the first time since then
    condition: template
    value_template: >-
      {{ missing | count > 0 if trigger.id == 'due' else
         trigger.from_state is not none and trigger.to_state.attributes.event_type == 'recognized'
         and trigger.to_state.attributes.person in chosen
         and seen_before < as_timestamp(today_at(earliest)) }}

actions:
  - domain: mobile_app
    type: notify
    device_id: !input phone
    message: >-
      {% if trigger.id == 'due' %}
        No door has seen {{ missing | join(' or ') }} since {{ earliest[:5] }}.
      {% elif missing %}
        {{ trigger.to_state.attributes.name }} has come home. Not seen yet: {{ missing | join(', ') }}.
      {% else %}
        {{ trigger.to_state.attributes.name }} has come home.{{ ' The children are home.' if chosen[1:] }}
      {% endif %}
    data:
      tag: "{{ context.id }}"
