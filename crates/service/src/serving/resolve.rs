//! The first step of an answer: from whom it is for, to what is known about them.

use recuse_core::dataset::{AttributeName, History, ItemKey, UserDigest, UserId};
use recuse_core::ranking::Visit;

use super::user::{Person, User};

/// Whom a list is for.
pub enum Audience {
    User(Person),
    /// A history that the caller sent, oldest first, each item once. With a user, their modules and seen items apply as well.
    Session {
        user: Option<Person>,
        history: Vec<ItemKey>,
    },
    /// A vector from the caller's copy of the active model. With a user, their modules and seen items apply too.
    Vector {
        user: Option<Person>,
        vector: Vec<f32>,
    },
}

impl Audience {
    /// `None` for an anonymous session.
    pub fn user_id(&self) -> Option<&UserId> {
        self.person().map(|person| &person.id)
    }

    fn person(&self) -> Option<&Person> {
        match self {
            Self::User(user) => Some(user),
            Self::Session { user, .. } | Self::Vector { user, .. } => user.as_ref(),
        }
    }

    pub fn sent_vector(&self) -> Option<&[f32]> {
        match self {
            Self::Vector { vector, .. } => Some(vector),
            Self::User(_) | Self::Session { .. } => None,
        }
    }

    pub(super) fn resolve(&self) -> Resolved<'_> {
        let session = match self {
            Self::User(_) | Self::Vector { .. } => None,
            Self::Session { history, .. } => Some(history.into()),
        };
        Resolved { session, sent: self.sent_vector(), ..Resolved::of(self.person()) }
    }
}

pub struct Resolved<'a> {
    /// The digest that stands for the person, who need not be stored.
    pub digest: Option<UserDigest>,
    pub stored: Option<&'a User>,
    pub session: Option<History<'a>>,
    pub sent: Option<&'a [f32]>,
    /// Erased too, beside what covers the user.
    pub preview: Option<&'a AttributeName>,
}

impl<'a> Resolved<'a> {
    /// By what is stored of them. `None` is nobody in particular.
    pub fn of(person: Option<&'a Person>) -> Self {
        let stored = person.and_then(|person| person.stored.as_deref());
        Self { digest: person.map(|person| person.digest), stored, session: None, sent: None, preview: None }
    }

    /// Whether the caller decides what the vector is.
    pub fn is_steered(&self) -> bool {
        self.session.is_some() || self.sent.is_some()
    }

    /// The liked items: the session's if there is one, and otherwise the stored ones.
    pub fn history(&self) -> History<'a> {
        self.session.or(self.stored.map(User::history)).unwrap_or(History::from(&[]))
    }

    /// The kind of a visit at this time, for someone who has a vector. A session that the caller sends is under way.
    pub fn visit_at(&self, time: i64) -> Visit {
        let last_event = self.stored.filter(|_| self.session.is_none()).and_then(User::last_event);
        last_event.map_or(Visit::Session, |last| Visit::after(time.saturating_sub(last) / 1_000_000))
    }
}
