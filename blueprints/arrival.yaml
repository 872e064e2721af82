blueprint:
  name: "edgeface: tell me when this person comes"
  description: >-
    Tells a phone when one of the chosen members comes to a door, once for each arrival.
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
      name: Who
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
    away:
      name: Away for at least
      description: A member whom one of the doors saw more lately raises no alert.
      default: {minutes: 30}
      selector:
        duration:

mode: parallel
max: 50

triggers:
  - trigger: state
    entity_id: !input door
    not_from: unavailable
    not_to: [unavailable, unknown]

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
  away: !input away

conditions:
  - alias: One of these members has come, and the event was not restored
    condition: template
    value_template: >-
      {{ trigger.from_state is not none and trigger.to_state.attributes.event_type == 'recognized'
         and (not member or trigger.to_state.attributes.person in chosen) }}
  - alias: No door has seen them for long enough
    condition: template
    value_template: "{{ as_timestamp(now()) - seen_before >= timedelta(**away).total_seconds() }}"

actions:
  - domain: mobile_app
    type: notify
    device_id: !input phone
    title: "{{ device_attr(trigger.entity_id, 'name_by_user') or device_attr(trigger.entity_id, 'name') }}"
    message: "{{ trigger.to_state.attributes.name }} has come to the door."
    data:
      tag: "{{ trigger.to_state.attributes.visit_id }}-arrival"
