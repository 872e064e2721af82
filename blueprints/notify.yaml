blueprint:
  name: "edgeface: tell a phone who is at the door"
  description: >-
    One alert a visit, with that visit's own picture if the door has `home_assistant.snapshot` on.
    A caller who has just been here raises no new alert. When a visitor is named after the alert,
    it is corrected without a sound.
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
    phone:
      name: Phone
      selector:
        device:
          filter: {integration: mobile_app}
    kinds:
      name: Tell me about
      default: [recognized, stranger, waiting, spoof, rang]
      selector:
        select:
          multiple: true
          options:
            - {value: recognized, label: Members}
            - {value: stranger, label: Strangers}
            - {value: waiting, label: Somebody whom the door cannot make out}
            - {value: spoof, label: A photo or a screen}
            - {value: rang, label: "The bell, and who is there"}
            - {value: left, label: A visit that ended before anything could be said}
    page:
      name: The door's page
      description: >-
        Its address, such as https://door.local:8443. A tap on an alert then opens that visit. A door
        that has `web.urls` uses its own.
      default: ""
      selector:
        text:
    kept:
      name: Pictures kept
      description: For each door. A new picture takes the place of the one from this many events ago.
      default: 199
      selector:
        number: {min: 25, max: 9999, mode: box}
    media_folder:
      name: Media folder
      description: >-
        Where Home Assistant keeps its local media. The pictures are saved there under `edgeface/`.
      default: /media
      selector:
        text:

mode: parallel
max: 50

triggers:
  - trigger: state
    entity_id: !input door
    not_from: unavailable
    not_to: [unavailable, unknown]

variables:
  door: "{{ trigger.entity_id }}"
  kinds: !input kinds
  page: !input page
  kept: !input kept
  media_folder: !input media_folder

conditions:
  - alias: The event is new, and was not restored
    condition: template
    value_template: "{{ trigger.from_state is not none }}"
  - alias: It is wanted, or it corrects an alert
    condition: template
    value_template: >-
      {% set event = trigger.to_state.attributes %}
      {{ not event.get('repeat') and not (event.event_type == 'left' and event.get('announced', true))
         and (event.event_type in kinds or event.get('follows') in kinds) }}

actions:
  - variables:
      event_id: "{{ trigger.to_state.attributes.event_id }}"
  - variables:
      # A phone fetches its picture late, so the files take turns, by the event's number.
      file: >-
        {% set run, _, number = event_id.rpartition('-e') -%}
        edgeface/{{ trigger.to_state.attributes.device }}/
        {{- (run | int(0, 16) + number | int(0)) % kept | int }}.jpg
      link: >-
        {% set event = trigger.to_state.attributes %}
        {% set address = device_attr(door, 'configuration_url') or page or '' %}
        {% set visit = (event.get('visit_ids') or [event.visit_id])[0] %}
        {{ address.rstrip('/') ~ '/visit?id=' ~ visit if '://' in address else address }}
      holder: >-
        {{ device_entities(device_id(door)) | select('match', 'image[.]')
           | select('is_state_attr', 'event_id', event_id) | first | default('') }}
  - if: "{{ holder != '' }}"
    then:
      - action: image.snapshot
        continue_on_error: true
        target:
          entity_id: "{{ holder }}"
        data:
          filename: "{{ media_folder }}/{{ file }}"
  - domain: mobile_app
    type: notify
    device_id: !input phone
    title: "{{ device_attr(door, 'name_by_user') or device_attr(door, 'name') }}"
    message: >-
      {% set event = trigger.to_state.attributes %}
      {% if event.event_type == 'recognized' %}
        {{ event.name }} is at the door.
      {% elif event.event_type == 'rang' %}
        {% set who = (event.names
             + ['a stranger' if event.strangers == 1 else 'strangers'] * (event.strangers > 0)
             + ['somebody'] * (event.unsure > 0 or event['count'] == 0)) | join(' and ') %}
        {{ who[0] | upper }}{{ who[1:] }} rang the bell.
      {% elif event.event_type == 'left' %}
        Somebody was at the door for a moment.
      {% elif event.event_type == 'spoof' %}
        Somebody is showing a photo or a screen.
      {% elif event.event_type == 'waiting' %}
        Somebody is at the door.
      {% elif event.get('visitor') and event.visitor.visits > 1 %}
        A stranger is at the door. This is visit {{ event.visitor.visits }}.
      {% else %}
        A stranger is at the door.
      {% endif %}
    # The picture goes along only if it was still this event's when it had been saved.
    data: >-
      {% set event = trigger.to_state.attributes %}
      {% set is_own = holder != '' and is_state_attr(holder, 'event_id', event_id) %}
      {% set is_correction = event.get('follows') in kinds %}
      {{ combine(
           {'tag': event.visit_id, 'alert_once': true, 'priority': 'high'},
           {'image': '/media/local/' ~ file} if is_own else {},
           {'url': link, 'clickAction': link} if link else {},
           {'push': {'interruption-level': 'passive'}} if is_correction else {}) }}
