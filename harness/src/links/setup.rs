//! The `ip` and `tc` commands that wire and shape a network.

use std::net::Ipv4Addr;

use castally_scenario::LinkRate;

const ETHERNET_HEADER: u64 = 14;
const SUBNET: Ipv4Addr = Ipv4Addr::new(10, 77, 0, 0);

pub fn address(host: usize) -> Ipv4Addr {
    Ipv4Addr::from_bits(SUBNET.to_bits() + host as u32 + 1)
}

fn hardware_address(host: usize) -> String {
    format!("02:00:00:00:00:{:02x}", host + 1)
}

/// The settings of every link, in bytes but for the rate.
pub struct Link {
    rate: LinkRate,
    mtu: u64,
    /// The most that TCP hands down at once.
    segment: u64,
    burst: u64,
    queue: u64,
}

impl Link {
    pub fn new(rate: LinkRate) -> Self {
        let per_millisecond = rate.0 / 8000;
        // An idle link saves up 2 ms of credit: enough to ride out a late timer, and too little
        // to flatter a transfer. It must hold two frames.
        let burst = (2 * per_millisecond).clamp(2 * (1500 + ETHERNET_HEADER), 1 << 28);
        // With jumbo frames, headers take under 1% of the link instead of over 4%.
        let mtu = (burst / 2 - ETHERNET_HEADER).min(9000);
        // The bucket would have to cut up a segment larger than itself, which costs CPU.
        let segment = (burst * 2 / 3).min(1 << 16);
        // Deep enough that many senders to one host queue up instead of losing packets.
        let queue = (200 * per_millisecond).clamp(1 << 20, 1 << 30);
        Self { rate, mtu, segment, burst, queue }
    }

    /// The bytes of a transfer that lie in its host's one queue. TCP Small Queues stops a
    /// connection at two segments.
    pub fn queued_per_transfer(&self) -> u32 {
        2 * self.segment as u32
    }

    /// For `ip` on the bridge: a port for each host, whose other end goes to that host's holder.
    pub fn bridge(&self, holders: &[u32]) -> String {
        let Self { mtu, segment, .. } = self;
        let port = |(host, holder)| {
            format!(
                "link add name port{host} mtu {mtu} type veth peer name eth0 mtu {mtu} \
                 gso_max_size {segment} address {} netns {holder}\n\
                 link set dev port{host} master bridge0 up\n",
                hardware_address(host)
            )
        };
        let ports: String = holders.iter().enumerate().map(port).collect();
        format!("link add name bridge0 up type bridge\n{ports}")
    }

    /// For `ip` on one host.
    pub fn host(&self, host: usize, hosts: usize) -> String {
        // All namespaces share one ARP table, of 1,024 learnt entries by default. Permanent
        // entries do not count against it.
        let neighbour = |other| {
            let (address, hardware) = (address(other), hardware_address(other));
            format!("neighbour add {address} lladdr {hardware} dev eth0 nud permanent\n")
        };
        let neighbours: String = (0..hosts).filter(|&other| other != host).map(neighbour).collect();
        // Every kernel has Reno. A host's own choice, such as BBR, would show in the figures.
        format!(
            "link set dev lo up\naddress add {}/24 dev eth0\nlink set dev eth0 up\n\
             route replace {SUBNET}/24 dev eth0 congctl reno\n{neighbours}",
            address(host)
        )
    }

    /// For `tc` on the bridge: limits what each host receives.
    pub fn shape_ports(&self, hosts: usize) -> String {
        (0..hosts).map(|host| self.shape(&format!("port{host}"))).collect()
    }

    /// For `tc` on one host: limits what it sends.
    pub fn shape_host(&self) -> String {
        self.shape("eth0")
    }

    fn shape(&self, device: &str) -> String {
        let Self { rate: LinkRate(rate), burst, queue, .. } = self;
        format!("qdisc add dev {device} root tbf rate {rate}bit burst {burst} limit {queue}\n")
    }
}
