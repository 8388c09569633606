# Plays the partners: the first start makes a host key and uploads the samples. Arguments go to sshd.
set -eu

key=/etc/ssh/ssh_host_ed25519_key
if [ ! -f $key ]; then
  ssh-keygen -q -t ed25519 -N "" -f $key
  cd /home/partner
  mkdir greenfield harbor crm timesheets
  cp /samples/orders/GF_*.csv greenfield
  for order in greenfield/*.csv; do touch "${order%.csv}.ok"; done
  cp /samples/orders/HS_*.xml harbor
  cp /samples/transform/*.xml crm
  cp /samples/timesheets/*.csv timesheets
  chown -R partner: .
fi

ssh-keygen -lf $key | cut -d " " -f 2 >/published/fingerprint
mkdir -p /run/sshd
exec /usr/sbin/sshd -D -e -h $key -o ForceCommand=internal-sftp -o DisableForwarding=yes "$@"
