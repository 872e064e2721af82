# Settings for the edgeface service, which reads them from /etc/edgeface/config.yaml.
# Commented values are the defaults or examples; docs/reference/settings.md lists every setting.
# After a change: sudo systemctl reload edgeface

# Appears in topics and entity ids. Each door needs its own.
device: front-door

model: /var/lib/edgeface/model.edgeface

# One of:
#   0                                            the first USB camera
#   /dev/v4l/by-id/usb-...-video-index0          a certain USB camera
#   picamera                                     a Raspberry Pi camera module
#   'rtsp://user:password@camera.local/stream1'  a network camera: docs/guides/doorbell.md
#   'http://camera.local:8080/stream'            MJPEG or single pictures over HTTP
source: 0

# A visit ends when the face has been absent for this many seconds.
# reset_s: 2

camera:
  # width: 640
  # height: 480
  # fps: 15
  # substream: 'rtsp://user:password@camera.local/stream2'  # watched for movement, to save work
  # aspect: 16:9               # only for a stream that comes squeezed
  # rotation: 0                # clockwise: 0, 90, 180 or 270
  # zone: [0.2, 0, 0.8, 1]     # left, top, right, bottom; faces outside are ignored
  # ignore: [[0, 0, 0.2, 0.5]] # the same for a television or a mirror: faces inside are ignored

# Until a broker is named here, events go only to the journal.
mqtt:
  # url: mqtt://homeassistant.local:1883
  # username: edgeface
  # password_file: /etc/edgeface/mqtt-password
  #
  # For TLS, the url is mqtts://HOST:8883, and these are optional:
  # ca_file: /etc/edgeface/ca.crt
  # cert_file: /etc/edgeface/door.crt
  # key_file: /etc/edgeface/door.key

home_assistant:
  # discovery: true
  # snapshot: false            # true sends a picture of each face over MQTT, scene the whole picture
  # pause_switch: false        # true offers a switch that stops the door from looking
  # pause_hours: 4             # a pause then ends by itself; at most 24

ring:
  # enabled: false             # true says who is there when the bell rings
  # watch_s: 20                # for a doorbell on a battery: look only this long after a ring

# Keeps face crops of each visit on this device, so that you can train on them.
visits:
  # enabled: false
  # max_age_days: 14
  # max_megabytes: 100
